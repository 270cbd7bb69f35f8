#pragma once

#include "core/jobs/tagging/tagging_job.h"
#include "core/tagging/review.h"
#include "ui/shell/session.h"

namespace loupe {

/// The job's result, with the sentences of the system that is on show.
struct ShownTagging : TaggingResult {
    std::shared_ptr<const TaggingReview> review;
    std::vector<std::string> allWarnings;

    /// What the system on show is compared with: the first, or for the first the second.
    const ScoredTagger* rival() const {
        return comparison ? &systems->at(request.shownSystem == 0 ? 1 : 0) : nullptr;
    }
};

class TaggingSession final : public Session<TaggingRequest, ShownTagging> {
public:
    explicit TaggingSession(JobRunner& runner);

    void open(const QStringList& sources);
};

} // namespace loupe
