#include "core/base/text.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

#include <limits>

namespace loupe {
namespace {

/// For each row, its first kept position; nothing if it keeps none.
std::vector<std::optional<std::int64_t>> firstPositions(const Batch& batch) {
    std::vector<std::optional<std::int64_t>> firsts(batch.positions.empty() ? 0 : batch.rows());
    for (std::int64_t row = 0; row < std::ssize(firsts); ++row) {
        if (const auto [begin, end] = batch.keptExtent(row); begin < end) {
            firsts[row] = batch.positions[begin];
        }
    }
    return firsts;
}

void findLateStarts(const Batch& batch, Fault& fault) {
    const auto firsts = firstPositions(batch);
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
    for (const auto& first : firsts) {
        lowest = std::min(lowest, first.value_or(lowest));
    }
    for (std::int64_t row = 0; row < std::ssize(firsts); ++row) {
        if (firsts[row].value_or(lowest) != lowest) {
            const auto [begin, end] = batch.keptExtent(row);
            fault.add(row, {begin, end});
        }
    }
    if (!fault.rows.empty()) {
        fault.finding = fmt::format("The text of row {} starts at position {}, and another row's at {}.",
                                    fault.rows.front(), *firsts[fault.rows.front()], lowest);
    }
}

bool seesAnotherSequence(const Batch& batch, std::int64_t row, std::int64_t query) {
    const std::int64_t first = query - (query % batch.squares.side);
    for (std::int64_t key = first; key < first + batch.squares.side; ++key) {
        if ((key < batch.starts[row] || key >= batch.starts[row + 1]) && batch.kept[key] != 0 &&
            batch.squares.allows(query, key)) {
            return true;
        }
    }
    return false;
}

/// transformers finds packed sequences by their positions only where there is no mask. Flash attention drops
/// a mask of ones, so there it does no harm.
void findJoiningMask(const Batch& batch, Fault& fault) {
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        if (batch.form == BatchForm::Flat && begin < end && begin % batch.storedWidth != 0 &&
            batch.kept[begin - 1] != 0) {
            fault.add(row, {begin, end});
        }
        for (std::int64_t cell = begin + 1; cell + 1 < end && !batch.positions.empty(); ++cell) {
            if (batch.positions[cell - 1] > 0 && batch.positions[cell] == 0 &&
                batch.positions[cell + 1] == 1 && !batch.holdsPad(cell + 1)) {
                fault.add(row, cell);
            }
        }
    }
    fault.isCaution = true;
    fault.finding = "Several sequences share a row, under one mask that keeps them all. Only flash attention "
                    "then keeps them apart.";
}

} // namespace

void findInvalidOffsets(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    const Integers& offsets = batch.offsets;
    const auto report = [&](std::int64_t row, const std::string& finding) {
        fault.finding = fault.rows.empty() ? finding : fault.finding;
        fault.add(row, {batch.starts[row], batch.starts[row + 1]});
    };
    for (std::int64_t row = 0; row + 1 < std::ssize(offsets); ++row) {
        if (row == 0 && offsets[0] != 0) {
            report(row, fmt::format("The offsets start at {}, and not at 0.", offsets[0]));
        } else if (offsets[row + 1] < offsets[row]) {
            report(row, fmt::format("The offsets fall from {} to {}.", offsets[row], offsets[row + 1]));
        } else if (row + 1 == batch.rows() && offsets.back() != batch.cells()) {
            report(row, fmt::format("The offsets end at {}, and the data has {}.", offsets.back(),
                                    formatCount(batch.cells(), "token")));
        }
    }
}

void findPositionsOverPadding(const Checking& checking, Fault& fault) {
    if (checking.batch.form == BatchForm::Padded) {
        findLateStarts(checking.batch, fault);
    }
}

void findUnresetPositions(const Checking& checking, Fault& fault) {
    if (checking.batch.form != BatchForm::Padded) {
        findLateStarts(checking.batch, fault);
    }
}

void findCrossAttention(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    if (batch.hasPlainMask && batch.squares.count == 0) {
        return findJoiningMask(batch, fault);
    }
    for (std::int64_t row = 0; row < batch.rows() && batch.form == BatchForm::Flat && batch.squares.count > 0;
         ++row) {
        for (std::int64_t query = batch.starts[row]; query < batch.starts[row + 1]; ++query) {
            if (batch.kept[query] != 0 && seesAnotherSequence(batch, row, query)) {
                fault.add(row, query);
            }
        }
    }
    fault.finding =
        fmt::format("The mask lets {} see another.", formatCount(std::ssize(fault.rows), "packed sequence"));
}

void findNegativeIds(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;

    for (std::int64_t row = 0; row < batch.rows() && batch.channels == 0; ++row) {
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            if (batch.ids[cell] < 0) {
                fault.finding = fault.rows.empty() ? fmt::format("{} holds the id {}.",
                                                                 inQuotes(batch.idsName), batch.ids[cell])
                                                   : fault.finding;
                fault.add(row, cell);
            }
        }
    }
}

} // namespace loupe
