#pragma once

#include "core/tagging/span_scores.h"

namespace loupe {

void printSpanScores(const TaggedText& tagged, const SpanScores& scores);

/// As "[Ada Lovelace](PER:98%) lived in [London](LOC:91%)", or for words "我/r 爱/v".
std::string sentenceWithSpans(const TaggedText& tagged, std::int64_t sentence, SpanMode mode,
                              std::vector<TagId> TaggedText::* side = &TaggedText::predicted);

} // namespace loupe
