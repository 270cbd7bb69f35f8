#include "core/tagging/lattice.h"

#include <cmath>

namespace loupe {

Lattice latticeOf(const TaggedText& tagged, std::int64_t sentence, const Pins& pins) {
    const std::span<const float> free = tagged.emissionsOf(sentence);
    const std::size_t tags = tagged.tags.size();
    std::vector<float> pinned(free.begin(), free.end());
    for (const auto& [step, tag] : pins) {
        std::fill_n(pinned.begin() + (step * tags), tags, kImpossible);
        pinned[(step * tags) + tag] = free[(step * tags) + tag];
    }
    CrfDecoder decoder(*tagged.crf);
    Lattice lattice{decoder.bestPaths(pinned, 2)};
    if (lattice.paths.empty()) {
        return lattice;
    }
    lattice.logPartition = decoder.marginalise(pinned);
    lattice.marginals.assign(decoder.marginals().begin(), decoder.marginals().end());
    for (const TagId tag : lattice.paths.front().tags) {
        lattice.confidence.push_back(
            static_cast<float>(lattice.marginals[(lattice.confidence.size() * tags) + tag]));
    }
    if (!pins.empty()) {
        lattice.cost = decoder.bestPaths(free, 1).front().score - lattice.paths.front().score;
        lattice.probabilityOfPins = std::exp(lattice.logPartition - decoder.marginalise(free));
    }
    return lattice;
}

} // namespace loupe
