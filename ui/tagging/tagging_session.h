#pragma once

#include "core/base/assumptions.h"
#include "core/tagging/review.h"
#include "core/tagging/tagger.h"
#include "core/tagging/tagger_comparison.h"
#include "ui/shell/request_session.h"

namespace loupe {

/// All that the user has chosen. The text comes from a file of tags or scores, or else from a model.
struct TaggingRequest {
    QStringList systems; ///< files of tags
    qsizetype shownSystem = 0;
    QString gold;
    QString scores;
    QString crf;
    QString tags; ///< a list or a file
    QString model;
    QString text; ///< a file; for a model without one, the typed text
    QString typed;
    Overrides overrides;
    bool isConstrained = false;
    bool isStrict = false;

    bool operator==(const TaggingRequest&) const = default;
    QStringList sources() const;
    QStringList commandLine() const;
};

/// The request for some dropped files. Those that only add to what is open join it: another system's tags for
/// the same sentences, or what a file of scores or a model lacks.
TaggingRequest requestWith(TaggingRequest open, const QStringList& sources);

struct TaggingResult {
    TaggingRequest request;
    std::shared_ptr<const Tagger> tagger;
    std::shared_ptr<const TaggingReview> review;
    /// Those that have gold tags, where there are several files.
    std::shared_ptr<const std::vector<ScoredTagger>> systems;
    std::shared_ptr<const TaggerComparison> comparison;
    /// What the system on show is compared with: the first, or for the first the second.
    const ScoredTagger* rival() const {
        return comparison ? &systems->at(request.shownSystem == 0 ? 1 : 0) : nullptr;
    }
    /// As far as they got, so that a wrong guess can be put right.
    std::vector<Assumption> assumptions;
    std::optional<Error> failure;
    std::vector<std::string> warnings;
};

class TaggingSession final : public RequestSession<TaggingRequest, TaggingResult> {
public:
    explicit TaggingSession(JobRunner& runner);

    void open(const QStringList& sources);
};

} // namespace loupe
