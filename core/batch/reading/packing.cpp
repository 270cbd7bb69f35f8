#include "core/batch/reading/packing.h"

#include "core/batch/layouts.h"
#include "core/tensor/in_memory.h"

#include <set>

namespace loupe {
namespace {

void cutAtOffsets(const Roles& roles, Batch& batch) {
    if (batch.offsets.size() < 2) {
        throw misshapen(*roles.offsets, "one offset more than there are sequences", roles);
    }
    const std::int64_t cells = batch.cells();
    batch.starts = {0};
    for (const std::int64_t offset :
         std::span(batch.offsets).subspan(1)) { // wrong ones are reported, and still shown
        batch.starts.push_back(std::clamp(offset, batch.starts.back(), cells));
    }
    batch.starts.back() = cells;
}

/// The last sequence of a stored row, if it repeats one id and teaches nothing.
bool isPaddingAsSequence(const Batch& batch, std::int64_t row, const std::set<std::int64_t>& openers) {
    const auto ids = batch.inRow(batch.ids, row);
    const bool endsRow =
        batch.starts[row + 1] % batch.storedWidth == 0 && batch.starts[row] % batch.storedWidth != 0;
    if (!endsRow || ids.empty() || std::ranges::count(ids, ids[0]) != std::ssize(ids) ||
        (!batch.labels.empty() && std::ranges::count(batch.inRow(batch.labels, row), ids[0]) == 0 &&
         std::ranges::count(batch.inRow(batch.labels, row), batch.ignoredLabel) != std::ssize(ids))) {
        return false;
    }
    if (batch.tokenizer) {
        return ids[0] == batch.tokenizer->vocabulary.pad || ids[0] == batch.tokenizer->vocabulary.eos ||
               (ids.size() > 1 && (ids[0] == 0 || batch.tokenizer->vocabulary.isSpecial(ids[0])));
    }
    return !batch.labels.empty() ? ids.size() > 1 || !openers.contains(ids[0]) : ids.size() > 2;
}

/// TRL and others give the padding of a packed row offsets and positions of its own. It joins the sequence
/// before it, hidden.
void hidePaddingSequences(Batch& batch) {
    std::set<std::int64_t> openers;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        if (batch.widthOf(row) > 1 && batch.ids[batch.starts[row]] != batch.ids[batch.starts[row] + 1]) {
            openers.insert(batch.ids[batch.starts[row]]);
        }
    }
    Integers starts;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        if (isPaddingAsSequence(batch, row, openers)) {
            batch.padId = batch.ids[batch.starts[row]];
            std::fill_n(batch.kept.begin() + batch.starts[row], batch.widthOf(row), 0);
        } else {
            starts.push_back(batch.starts[row]);
        }
    }
    starts.push_back(batch.cells());
    batch.offsets = batch.starts = starts;
}

/// Without a mask, the pad run takes in an end token that is the pad id. Its position tells it apart.
void keepCountedEndTokens(Batch& batch) {
    for (std::int64_t row = 0; row < batch.rows() && batch.padSide == PadSide::Right; ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        const std::int64_t rowEnd = batch.starts[row + 1];
        const auto countsOn = [&](std::int64_t cell) {
            return batch.positions[cell] == batch.positions[cell - 1] + 1;
        };
        if (begin < end && end < rowEnd && countsOn(end) && (end + 1 == rowEnd || !countsOn(end + 1))) {
            batch.kept[end] = 1;
        }
    }
}

/// A [T, T] mask lets padding see itself, so that no row of it is empty. It shows by not seeing the text.
void hidePaddingApartFromText(Batch& batch) {
    for (std::int64_t row = 0; row < batch.rows() && batch.padSide == PadSide::Right; ++row) {
        const std::int64_t end = batch.starts[row + 1];
        std::int64_t cell = std::max(end - batch.padRun(row), batch.starts[row] + 1);
        while (cell < end && batch.squares.allows(cell, cell - 1)) {
            ++cell;
        }
        std::fill(batch.kept.begin() + std::min(cell, end), batch.kept.begin() + end, 0);
    }
}

/// Where a packed row's sequences begin, by a mask that numbers them or by positions that start again.
Integers sequenceStarts(const Batch& batch, const Integers& numbers) {
    Integers starts;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        starts.push_back(batch.starts[row]);
        for (auto [cell, end] = batch.keptExtent(row); ++cell < end;) {
            const bool isFiller =
                numbers.empty() && batch.channels == 0 && batch.holdsPad(cell) && batch.holdsPad(cell - 1);
            if (numbers.empty() ? batch.positions[cell] == 0 && !isFiller
                                : numbers[cell] != numbers[cell - 1]) {
                starts.push_back(cell);
            }
        }
    }
    starts.push_back(batch.cells());
    return starts;
}

void unpack(const Roles& roles, Batch& batch) {
    const PackedOrder order = savedPackedOrder(
        readIntegers(*roles.batchSizes->tensor),
        roles.sortedIndices == nullptr ? Integers() : readIntegers(*roles.sortedIndices->tensor),
        batch.cells());
    Integers places(order.flatIndices.size());
    for (std::int64_t packed = 0; packed < std::ssize(places); ++packed) {
        places[order.flatIndices[packed]] = packed;
    }
    batch.ids = gathered(batch.ids, places);
    batch.features = gathered(batch.features, places, batch.channels);
    batch.labels = gathered(batch.labels, places);
    batch.positions = gathered(batch.positions, places);
    batch.starts = offsetsOf(lengthsOf(order));
    batch.form = BatchForm::PackedSequence;
}

} // namespace

Integers readOffsets(const NamedTensor& field) {
    constexpr std::size_t kRoundedTo = 16;
    Integers offsets = readIntegers(*field.tensor);
    const auto repeats = offsets.empty() ? 0 : std::ranges::count(offsets, offsets.back()) - 1;
    // A single repeat is otherwise an empty sequence.
    const bool isFilledUp = offsets.size() % kRoundedTo == 0 || repeats > 2;
    while (isFilledUp && offsets.size() > 2 && offsets.back() == offsets[offsets.size() - 2]) {
        offsets.pop_back();
    }
    return offsets;
}

void findSequences(const Roles& roles, const Integers& numbers, Batch& batch) {
    if (roles.batchSizes != nullptr) {
        return unpack(roles, batch);
    }
    const std::int64_t storedRows = batch.rows();
    if (batch.squares.count > 0 && roles.mask == nullptr) {
        hidePaddingApartFromText(batch);
    }
    if (!batch.offsets.empty() || roles.offsets != nullptr) {
        cutAtOffsets(roles, batch);
        if (batch.offsets == batch.starts && batch.channels == 0 && !batch.hasMask) {
            hidePaddingSequences(batch);
        }
    } else if (!numbers.empty() || (roles.mask == nullptr && !batch.positions.empty())) {
        if (!batch.hasMask && batch.statedLengths.empty()) {
            keepCountedEndTokens(batch);
        }
        batch.starts = sequenceStarts(batch, numbers);
    }
    if (roles.offsets != nullptr || batch.rows() > storedRows) {
        batch.form = BatchForm::Flat;
        batch.padSide = PadSide::None;
    }
}

} // namespace loupe
