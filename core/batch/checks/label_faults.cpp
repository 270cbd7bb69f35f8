#include "core/base/text.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// A loss that ignores the pad id needs no -100.
bool labelsAreCheckable(const Checking& checking) {
    return checking.batch.ignoredLabel < 0 && !checking.batch.labels.empty() &&
           (!checking.labels.isCausal || checking.labels.shift);
}

bool areCopiesOfIds(const Checking& checking) {
    return labelsAreCheckable(checking) && checking.labels.isCausal && checking.labels.shift == 0;
}

void findPaddedTargets(const Checking& checking, Fault& fault) {
    constexpr std::int64_t kTellingRun = 3;
    const Batch& batch = checking.batch;
    const std::int64_t width = std::ssize(batch.targetLabels) / batch.rows();
    for (std::int64_t row = 0; row < batch.rows() && width >= kTellingRun && batch.form == BatchForm::Padded;
         ++row) {
        const auto ending =
            std::span(batch.targetLabels).subspan(((row + 1) * width) - kTellingRun, kTellingRun);
        const std::int64_t pad = batch.padId.value_or(ending[0]);
        if (pad != batch.ignoredLabel && batch.ignoredLabel < 0 &&
            std::ranges::count(ending, pad) == kTellingRun && (batch.padId || pad <= 1)) {
            fault.add(row, CellRun{});
            fault.finding = fmt::format("The decoder's labels end in runs of the pad id {}, and not of {}.",
                                        checking.named(pad), batch.ignoredLabel);
        }
    }
}

} // namespace

void findLabelsOnPadding(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    findPaddedTargets(checking, fault);
    std::int64_t total = 0;
    const bool isDeclared = batch.hasMask || !batch.statedLengths.empty();
    for (std::int64_t row = 0; row < batch.rows() && labelsAreCheckable(checking); ++row) {
        const std::int64_t possibleEos =
            isDeclared || !checking.onePadIsToken ? -1 : batch.fromEdge(row, checking.padRuns[row] - 1);
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            if (batch.kept[cell] == 0 && batch.labels[cell] != batch.ignoredLabel && cell != possibleEos) {
                fault.add(row, cell);
                ++total;
            }
        }
    }
    if (total > 0) {
        fault.finding =
            fmt::format("{} a label other than {}.",
                        formatCount(total, "hidden cell has", "hidden cells have"), batch.ignoredLabel);
    }
}

void findIgnoredEos(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 0; row < batch.rows() && areCopiesOfIds(checking) && batch.padId; ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        const bool mayBeEos = checking.onePadIsToken || batch.padSide != PadSide::Right;
        if (mayBeEos && end - begin > 1 && batch.holdsPad(end - 1) &&
            batch.labels[end - 1] == batch.ignoredLabel && batch.labels[end - 2] != batch.ignoredLabel) {
            fault.add(row, end - 1);
            fault.finding = fmt::format("The closing token {} is also the pad id, and its label is {}.",
                                        checking.named(*batch.padId), batch.ignoredLabel);
        }
    }
}

void findUnsupervisedRows(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 0; row < batch.rows() && labelsAreCheckable(checking) && checking.labels.isCausal;
         ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        const std::int64_t neverLabelled = batch.form == BatchForm::Padded ? 0 : 1;
        if (end - begin > neverLabelled &&
            std::ranges::count(batch.inRow(batch.labels, row), batch.ignoredLabel) == batch.widthOf(row)) {
            fault.add(row, {begin, end});
        }
    }
    fault.finding =
        fmt::format("{} no label but {}.", formatCount(std::ssize(fault.rows), "row has", "rows have"),
                    batch.ignoredLabel);
}

void findMisalignedLabels(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (const std::int64_t row : checking.labels.isCausal ? checking.labels.misfits : Integers()) {
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            if (batch.labels[cell] != batch.ignoredLabel) {
                fault.add(row, cell);
            }
        }
    }
    fault.finding =
        "The labels repeat the ids, but stand neither under them nor one step ahead in every row.";
}

void findLabelLeaks(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 1;
         row < batch.rows() && batch.form == BatchForm::Flat && areCopiesOfIds(checking); ++row) {
        const std::int64_t first = batch.starts[row];
        if (batch.widthOf(row) > 0 && first % batch.storedWidth != 0 &&
            batch.labels[first] != batch.ignoredLabel) {
            fault.add(row, first);
        }
    }
    fault.finding =
        fmt::format("{} with a label other than {}.",
                    formatCount(std::ssize(fault.rows), "packed sequence starts", "packed sequences start"),
                    batch.ignoredLabel);
}

} // namespace loupe
