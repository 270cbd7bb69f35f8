#pragma once

#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/tagging/span_scores.h"
#include "core/tagging/spans.h"
#include "core/tagging/tagged_text.h"

#include <map>

namespace loupe {

/// Which sentences to look at. All that is set must hold of one span.
struct TaggingFilter {
    enum Kind { All, AnyError, Outcome, IllFormed, Uncertain, Differing };

    Kind kind = All;
    SpanOutcome outcome = SpanOutcome::Correct;
    std::optional<int> type; ///< on either side
    std::optional<int> goldType;
    std::optional<int> predictedType;
    /// Predicted tags, where kEdgeOfSentence stands for the start or the end.
    std::optional<std::pair<int, int>> move;
};
inline constexpr int kEdgeOfSentence = -1;
inline constexpr float kLowConfidence = 0.8F;

/// A tagged text with each sentence's errors worked out, for lists and charts.
struct TaggingReview {
    struct Sentence {
        std::vector<SpanVerdict> verdicts; ///< without gold, each predicted span counts as correct
        float confidence = 0;              ///< of its least certain tag
        bool isIllFormed = false;
        bool differs = false; ///< from the system that it is compared with

        /// "1 missed, 2 spurious"
        std::string errors() const;
    };

    std::shared_ptr<const TaggedText> tagged;
    SpanMode mode = SpanMode::Lenient;
    std::optional<SpanScores> scores;
    std::vector<Sentence> sentences;
    std::map<std::pair<int, int>, std::int64_t> moves;
    std::map<std::tuple<SpanOutcome, int, int>, std::int64_t> confusions; ///< by gold and predicted type

    Integers sentencesFor(const TaggingFilter& filter) const;
};

TaggingReview reviewTagging(std::shared_ptr<const TaggedText> tagged, bool isStrict,
                            const Progress& progress = {});

} // namespace loupe
