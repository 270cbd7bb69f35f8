#pragma once

#include "core/base/csv.h"
#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/tagging/review.h"
#include "core/tagging/span_scores.h"
#include "core/tagging/spans.h"
#include "core/tagging/tag_set.h"
#include "core/tagging/tagged_text.h"
#include "core/tagging/tagger_comparison.h"

namespace loupe {

/// Some sentences, or all for none, as .conll, .jsonl or .html by the output's name.
void exportTagging(const TaggingReview& review, const Integers& sentences, const Path& output,
                   const Progress& progress = {});
/// Throws if the name is of none of those.
void refuseTaggingOutput(const Path& output);

/// The `segments` of a sentence as JSON: text, label, start, end and confidence. Offsets count code points.
nlohmann::ordered_json segmentsJson(const TaggedText& tagged, std::int64_t sentence,
                                    const std::vector<TagId>& tags, SpanMode mode);

std::string csvOfRows(const std::vector<CsvRow>& rows);

/// A header, a row for each type, then micro and macro.
std::vector<CsvRow> scoreRows(const TaggedText& tagged, const SpanScores& scores);

/// The same for every system, with the interval and the p-value in its micro row.
std::vector<CsvRow> comparisonRows(std::span<const ScoredTagger> systems, const TaggerComparison& comparison);
/// As HTML: the verdicts, those rows, and each sentence in which the systems differ.
std::string comparisonPage(std::span<const ScoredTagger> systems, const TaggerComparison& comparison,
                           SpanMode mode, const Progress& progress);

} // namespace loupe
