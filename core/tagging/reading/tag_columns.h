#pragma once

#include "core/base/assumptions.h"
#include "core/base/csv.h"

#include <optional>

namespace loupe {

/// Where only one side is wanted of a file, its column counts as `predicted`.
enum class TagWish { Both, Predicted, Gold };

struct TagColumns {
    std::size_t predicted = 0;
    std::optional<std::size_t> gold;
    std::optional<std::size_t> token;
};

/// Beyond doubt, unlike the title pred_b.
bool isWrittenAsTag(std::string_view cell);
bool isPredictionTitle(std::string_view title);
bool isTagTitle(std::string_view title);
bool isTokenTitle(std::string_view title);
/// Of tokens, tags or sentences.
bool isKnownTagTitle(std::string_view title);

/// By the titles, or where there are none by place and by the `sample`, which has a row for each of the first
/// tokens.
TagColumns pickTagColumns(const CsvRow& titles, const std::vector<CsvRow>& sample, TagWish wish,
                          Assumptions& assumptions);

} // namespace loupe
