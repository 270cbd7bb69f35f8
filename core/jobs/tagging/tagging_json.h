#pragma once

#include "core/jobs/json_lines.h"
#include "core/jobs/tagging/tagging_job.h"

namespace loupe {

JsonLine spanScoresJson(const TaggedText& tagged, const SpanScores& scores);

/// Of `tag score`, for one file.
JsonLine systemJson(const TaggingResult& scored, std::size_t system);
/// Of `tag run`, for one line.
JsonLine sentenceJson(const TaggingResult& result, std::int64_t sentence,
                      const std::vector<std::string>& warnings);
/// Of `tag decode`: one line, in pieces, as it may take gigabytes.
void writeDecodedJson(const TaggingResult& result, const std::optional<SpanScores>& scores,
                      const Progress& progress, const std::function<void(std::string_view)>& write);

} // namespace loupe
