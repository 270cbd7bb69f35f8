#pragma once

#include "core/batch/batch.h"

namespace loupe {

/// The order of a PackedSequence: step by step, and within a step the longest sequence first.
struct PackedOrder {
    Integers batchSizes;
    Integers sortedIndices;
    Integers unsortedIndices;
    /// For each element of the packed data, its place in the flat data.
    Integers flatIndices;
};

/// 0, then the running totals.
Integers offsetsOf(const Integers& lengths);
/// As pack_padded_sequence with enforce_sorted=False. A sequence of no length has no step.
PackedOrder packedOrder(const Integers& lengths);
/// From a saved PackedSequence, which may lack the indices. Throws if its parts disagree.
PackedOrder savedPackedOrder(Integers batchSizes, Integers sortedIndices, std::int64_t elements);
Integers lengthsOf(const PackedOrder& order);

/// The kept cells of some rows, as flat data with offsets.
struct FlatCells {
    Integers cells;
    Integers lengths;
};
FlatCells keptCells(const Batch& batch, const Integers& rows);

/// `values` has `width` elements for each place, and -1 stands for `filler`.
template <class Element>
std::vector<Element> gathered(const std::vector<Element>& values, const Integers& places,
                              std::int64_t width = 1, const Element& filler = {}) {
    std::vector<Element> picked(values.empty() ? 0 : places.size() * width, filler);
    for (std::size_t index = 0; index < places.size() && !values.empty(); ++index) {
        if (places[index] >= 0) {
            std::copy_n(values.begin() + (places[index] * width), width, picked.begin() + (index * width));
        }
    }
    return picked;
}

/// For each cell of a padded block, its place in the flat data, or -1. As pad_sequence.
Integers paddedPlaces(const Integers& lengths, std::int64_t width, PadSide side);
/// For each cell of the transposed block, its place in the block.
Integers transposedPlaces(std::int64_t rows, std::int64_t columns);

} // namespace loupe
