#include "core/batch/layouts.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <numeric>

namespace loupe {
namespace {

void completeOrder(PackedOrder& order) {
    order.unsortedIndices.resize(order.sortedIndices.size());
    for (std::int64_t rank = 0; rank < std::ssize(order.sortedIndices); ++rank) {
        order.unsortedIndices[order.sortedIndices[rank]] = rank;
    }
    const Integers offsets = offsetsOf(lengthsOf(order));
    for (std::int64_t step = 0; step < std::ssize(order.batchSizes); ++step) {
        for (std::int64_t rank = 0; rank < order.batchSizes[step]; ++rank) {
            order.flatIndices.push_back(offsets[order.sortedIndices[rank]] + step);
        }
    }
}

Integers countingUpTo(std::int64_t count) {
    Integers numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

} // namespace

Integers offsetsOf(const Integers& lengths) {
    Integers offsets(lengths.size() + 1);
    std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
    return offsets;
}

PackedOrder packedOrder(const Integers& lengths) {
    PackedOrder order{.sortedIndices = countingUpTo(std::ssize(lengths))};
    // Not stable, as torch.sort is not: this orders rows of one length as it does.
    std::ranges::sort(order.sortedIndices, std::greater(), [&](std::int64_t row) { return lengths[row]; });
    for (std::int64_t size = std::ssize(lengths); size > 0; --size) {
        order.batchSizes.resize(lengths[order.sortedIndices[size - 1]], size);
    }
    completeOrder(order);
    return order;
}

PackedOrder savedPackedOrder(Integers batchSizes, Integers sortedIndices, std::int64_t elements) {
    if (batchSizes.empty() || batchSizes.back() < 1 || batchSizes.front() > elements ||
        !std::ranges::is_sorted(batchSizes, std::greater()) ||
        std::accumulate(batchSizes.begin(), batchSizes.end(), std::int64_t{0}) != elements) {
        throw Error(fmt::format("batch_sizes should never rise, and should add up to the {} of data",
                                formatCount(elements, "step")),
                    "Save what pack_padded_sequence returns.");
    }
    const Integers rows = countingUpTo(batchSizes.front());
    Integers inOrder = sortedIndices = sortedIndices.empty() ? rows : sortedIndices;
    std::ranges::sort(inOrder);
    if (inOrder != rows) {
        throw Error(fmt::format("sorted_indices should hold each of its {} once",
                                formatCount(std::ssize(rows), "row")),
                    "Save what pack_padded_sequence returns.");
    }
    PackedOrder order{std::move(batchSizes), std::move(sortedIndices)};
    completeOrder(order);
    return order;
}

Integers lengthsOf(const PackedOrder& order) {
    Integers lengths(order.sortedIndices.size());
    for (const std::int64_t size : order.batchSizes) {
        for (std::int64_t rank = 0; rank < size; ++rank) {
            ++lengths[order.sortedIndices[rank]];
        }
    }
    return lengths;
}

FlatCells keptCells(const Batch& batch, const Integers& rows) {
    FlatCells flat;
    for (const std::int64_t row : rows.empty() ? countingUpTo(batch.rows()) : rows) {
        const std::int64_t before = std::ssize(flat.cells);
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            if (batch.kept[cell] != 0) {
                flat.cells.push_back(cell);
            }
        }
        flat.lengths.push_back(std::ssize(flat.cells) - before);
    }
    return flat;
}

Integers paddedPlaces(const Integers& lengths, std::int64_t width, PadSide side) {
    if (checkedProduct(std::ssize(lengths), width) > kMostBatchCells) {
        throw Error(fmt::format("{} padded to {} are more than the limit of {}",
                                formatCount(std::ssize(lengths), "row"), formatCount(width),
                                formatCount(kMostBatchCells, "cell")),
                    "Use fewer rows, or a maximum length.");
    }
    Integers places(lengths.size() * width, -1);
    std::int64_t next = 0;
    for (auto row = places.begin(); const std::int64_t length : lengths) {
        const auto first = row + (side == PadSide::Left ? width - length : 0);
        std::iota(first, first + length, next);
        next += length;
        row += width;
    }
    return places;
}

Integers transposedPlaces(std::int64_t rows, std::int64_t columns) {
    Integers places(rows * columns);
    for (std::int64_t place = 0; place < std::ssize(places); ++place) {
        places[place] = (place % rows * columns) + (place / rows);
    }
    return places;
}

} // namespace loupe
