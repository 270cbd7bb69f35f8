#include "core/base/text.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::int64_t keptOfPadRun(const Checking& checking, std::int64_t row) {
    std::int64_t kept = 0;
    for (std::int64_t step = 0; step < checking.padRuns[row]; ++step) {
        kept += checking.batch.kept[checking.batch.fromEdge(row, step)];
    }
    return kept;
}

/// Features may be padded with anything, and silence in a recording is no padding.
bool showsItsPadding(const Checking& checking) {
    const Batch& batch = checking.batch;
    return batch.hasMask && batch.form == BatchForm::Padded &&
           (batch.channels == 0 ? batch.padId.has_value() : batch.padSide != PadSide::None);
}

} // namespace

void findInvertedMask(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    bool hidesText = false;
    for (std::int64_t row = 0; row < batch.rows() && batch.hasMask; ++row) {
        const std::int64_t kept = std::ranges::count(batch.inRow(batch.kept, row), 1);
        if (kept != keptOfPadRun(checking, row) || kept < checking.padRuns[row] - 1) {
            return;
        }
        hidesText = hidesText || checking.padRuns[row] < batch.widthOf(row);
    }
    for (std::int64_t row = 0; row < batch.rows() && hidesText; ++row) {
        fault.add(row, {batch.starts[row], batch.starts[row + 1]});
    }
    fault.finding = "The mask hides every token, and keeps only the padding.";
}

void findAttendedPadding(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    if (!showsItsPadding(checking) || (batch.channels == 1 && batch.paddingFraction() > 0)) {
        return;
    }
    std::int64_t total = 0;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::int64_t run = checking.padRuns[row];
        for (std::int64_t step = 0; step < run - (checking.onePadIsToken ? 1 : 0); ++step) {
            if (const std::int64_t cell = batch.fromEdge(row, step); batch.kept[cell] != 0) {
                fault.add(row, cell);
                ++total;
            }
        }
    }
    fault.finding = fmt::format("The mask keeps {} of padding{}.", formatCount(total, "cell"),
                                batch.padId ? ", the id " + checking.named(*batch.padId) : "");
}

void findMaskedTokens(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    std::int64_t total = 0;
    for (std::int64_t row = 0; row < batch.rows() && showsItsPadding(checking); ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        for (const CellRun outside :
             {CellRun{batch.starts[row], begin}, CellRun{end, batch.starts[row + 1]}}) {
            for (std::int64_t cell = outside.begin; cell < outside.end && begin < end; ++cell) {
                // The shift leaves a decoder's end token just past its mask, where nothing is predicted.
                const bool isSpent = batch.role == SequenceRole::Decoder && cell == end &&
                                     (batch.labels.empty() || batch.labels[cell] == batch.ignoredLabel);
                if (!batch.holdsPad(cell) && !isSpent) {
                    fault.add(row, cell);
                    ++total;
                }
            }
        }
    }
    if (total > 0) {
        fault.finding = fmt::format(
            "The mask hides {} of the text{}.", formatCount(total, "cell"),
            batch.channels > 0 ? ""
                               : ", such as the id " + checking.named(batch.ids[fault.cells.front().begin]));
    }
}

void findMaskHoles(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        for (auto [cell, end] = batch.keptExtent(row); cell < end; ++cell) {
            if (batch.kept[cell] == 0) {
                fault.add(row, cell);
            }
        }
    }
    if (!fault.rows.empty()) {
        const std::int64_t first = fault.cells.front().begin;
        fault.finding = fmt::format("The mask hides step {} in the middle of row {}{}.",
                                    first - batch.starts[fault.rows.front()], fault.rows.front(),
                                    batch.channels > 0 ? "" : ", the id " + checking.named(batch.ids[first]));
    }
}

void findEmptyRows(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    // Silence is a recording too, and a target without text is a row without labels.
    // A completion may be masked out, and its prompt is still there.
    const bool mayBeEmpty = batch.padsWithSilence || batch.role == SequenceRole::Completion ||
                            (batch.role == SequenceRole::Target && !batch.hasMask);
    for (std::int64_t row = 0; row < batch.rows() && !mayBeEmpty; ++row) {
        if (const auto [begin, end] = batch.keptExtent(row); begin == end) {
            fault.add(row, {batch.starts[row], batch.starts[row + 1]});
        }
    }
    fault.finding =
        fmt::format("{} no token.", formatCount(std::ssize(fault.rows), "row keeps", "rows keep"));
}

void findLengthMismatches(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    const bool isByMask =
        batch.hasMask || batch.form != BatchForm::Padded || batch.role == SequenceRole::Target;
    const bool showsPadding =
        batch.channels == 0 ? batch.padId.has_value() : batch.channels > 1 && batch.padSide != PadSide::None;
    for (std::int64_t row = 0; row < std::ssize(batch.statedLengths); ++row) {
        const std::int64_t stated = batch.statedLengths[row];
        const std::int64_t width = batch.widthOf(row);
        const std::int64_t actual =
            isByMask ? std::ranges::count(batch.inRow(batch.kept, row), 1) : width - checking.padRuns[row];
        const bool agrees =
            stated == actual ||
            (!isByMask && ((checking.onePadIsToken && stated == actual + 1) || !showsPadding));
        if (agrees && stated >= 0 && stated <= width) {
            continue;
        }
        if (fault.rows.empty()) {
            fault.finding =
                fmt::format("Row {} is said to have the length {}, and {} {}.", row, stated,
                            batch.hasMask ? "the mask keeps" : "it holds", formatCount(actual, "token"));
        }
        const auto [shorter, longer] = std::minmax({std::clamp<std::int64_t>(stated, 0, width), actual});
        const std::int64_t first =
            batch.starts[row] + (batch.padSide == PadSide::Left ? width - longer : shorter);
        fault.add(row, {first, first + longer - shorter});
    }
}

} // namespace loupe
