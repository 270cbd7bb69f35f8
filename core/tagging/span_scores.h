#pragma once

#include "core/base/progress.h"
#include "core/tagging/spans.h"
#include "core/tagging/tag_set.h"
#include "core/tagging/tagged_text.h"

#include <array>
#include <map>
#include <span>
#include <vector>

namespace loupe {

enum class SpanOutcome { Correct, Missed, Spurious, WrongType, WrongBoundary };
inline constexpr std::array<const char*, 5> kSpanOutcomeNames{"correct", "missed", "spurious", "wrong type",
                                                              "wrong boundary"};

/// What became of a gold span, or a predicted one that touches none.
struct SpanVerdict {
    SpanOutcome outcome;
    int goldType = kNoType;
    int predictedType = kNoType;
};

/// A gold span is missed if no prediction overlaps it, and has the wrong boundary if one does with other
/// ends.
std::vector<SpanVerdict> judgeSpans(std::span<const TagSpan> gold, std::span<const TagSpan> predicted);

struct SpanMeasures {
    double precision = 0;
    double recall = 0;
    double f = 0;
};

struct SpanCounts {
    std::int64_t gold = 0;
    std::int64_t predicted = 0;
    std::int64_t correct = 0;

    SpanMeasures measures() const;
};

struct SpanScores {
    SpanMode mode = SpanMode::Lenient;
    double accuracy = 0;
    std::int64_t tokens = 0; ///< those with a gold tag
    SpanCounts total;
    std::vector<SpanCounts> bySentence;
    SpanMeasures macro;
    std::map<int, SpanCounts> types; ///< those with a span on either side
    std::array<std::int64_t, kSpanOutcomeNames.size()> outcomes{};
    std::int64_t illFormedPredictions = 0; ///< steps
    std::vector<std::string> warnings;
};

/// As seqeval. The text must have gold tags.
SpanScores scoreSpans(const TaggedText& tagged, bool isStrict, const Progress& progress = {});

} // namespace loupe
