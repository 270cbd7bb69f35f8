#pragma once

#include "core/batch/batch.h"
#include "core/tagging/lattice.h"
#include "core/tagging/review.h"
#include "core/tagging/tagger_comparison.h"

#include <QObject>

namespace loupe {

/// The sentences that are listed, the one on show and its pins, which all the page's views share.
class TaggingFocus final : public QObject {
    Q_OBJECT

public:
    void setReview(std::shared_ptr<const TaggingReview> review, std::shared_ptr<const ScoredTagger> rival);
    /// Another system on the same sentences, or null.
    const ScoredTagger* rival() const { return m_rival.get(); }
    const std::shared_ptr<const TaggingReview>& review() const { return m_review; }
    const TaggedText& tagged() const { return *m_review->tagged; }

    /// `origin` says what was clicked to get it, if anything was.
    void setFilter(const TaggingFilter& filter, const QString& origin = {});
    const TaggingFilter& filter() const { return m_filter; }
    const QString& origin() const { return m_origin; }
    const Integers& listed() const { return m_listed; }

    void choose(std::int64_t sentence);
    /// -1 if none is listed.
    std::int64_t sentence() const { return m_sentence; }

    void togglePin(std::int64_t step, TagId tag);
    void clearPins();
    const Pins& pins() const { return m_pins; }
    /// Without paths where there are no scores.
    const Lattice& lattice() const { return m_lattice; }
    /// With the pins.
    std::span<const TagId> path() const;

signals:
    void reviewChanged();
    void listChanged();
    void sentenceChanged();

private:
    void decodeAgain();

    std::shared_ptr<const TaggingReview> m_review;
    std::shared_ptr<const ScoredTagger> m_rival;
    TaggingFilter m_filter;
    QString m_origin;
    Integers m_listed;
    std::int64_t m_sentence = -1;
    Pins m_pins;
    Lattice m_lattice;
};

} // namespace loupe
