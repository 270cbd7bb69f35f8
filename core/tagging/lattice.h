#pragma once

#include "core/tagging/crf.h"
#include "core/tagging/tagged_text.h"

#include <cstdint>
#include <map>

namespace loupe {

/// One sentence's paths and marginals, with some tags pinned.
struct Lattice {
    std::vector<ScoredPath> paths; ///< the best and the runner-up; none if the pins leave no path
    std::vector<double> marginals;
    std::vector<float> confidence;
    double logPartition = kImpossible;
    /// By how much the pins lower the best score, and the probability that they hold.
    double cost = 0;
    double probabilityOfPins = 1;
};

/// Tags by step.
using Pins = std::map<std::int64_t, TagId>;

Lattice latticeOf(const TaggedText& tagged, std::int64_t sentence, const Pins& pins);

} // namespace loupe
