#pragma once

#include "core/text/compare.h"

namespace loupe {

/// The segments that have one value in a field, scored as if they were the corpus.
struct GroupScores {
    std::string value;
    std::size_t segments = 0;
    std::vector<std::vector<double>> scores; ///< by system, then by measure
};

struct Grouping {
    std::string field;
    std::vector<GroupScores> groups; ///< in natural order
};

Grouping groupScores(const Comparison& comparison, std::string_view field, const Progress& progress = {});

/// The first field that has a few values, each more than once. Empty if there is none.
std::string likeliestGrouping(const Corpus& corpus);

} // namespace loupe
