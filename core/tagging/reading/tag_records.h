#pragma once

#include "core/base/progress.h"
#include "core/tagging/reading/stored_tags.h"

namespace loupe {

/// JSONL, or one document of records: a sentence each, with lists of tokens and tags.
StoredTags readTagRecords(std::string_view text, TagWish wish, Assumptions& assumptions,
                          const Progress& progress);

/// A row for each step of a sentence's lists, but those without a label.
void addToSample(const std::vector<std::vector<std::string>>& lists, std::vector<CsvRow>& sample);
inline constexpr std::size_t kSampledTokens = 2000;

} // namespace loupe
