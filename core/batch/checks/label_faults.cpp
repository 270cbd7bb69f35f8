#include "core/base/text.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/finders.h"
#include "core/tensor/fields.h"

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

/// Marks every label of the rows that have one.
void addLabelledCells(const Batch& batch, std::int64_t row, Fault& fault) {
    for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
        if (batch.labels[cell] != batch.ignoredLabel) {
            fault.add(row, cell);
        }
    }
}

void addAllLabelledCells(const Batch& batch, Fault& fault) {
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        addLabelledCells(batch, row, fault);
    }
}

/// A row's labels, if they stand in one run from its first or second token.
std::optional<CellRun> openingRunOfLabels(const Batch& batch, std::int64_t row) {
    const auto [begin, end] = batch.keptExtent(row);
    const auto isLabelled = [&](std::int64_t cell) {
        return cell < end && batch.labels[cell] != batch.ignoredLabel;
    };
    CellRun run{isLabelled(begin) ? begin : begin + 1};
    for (run.end = run.begin; isLabelled(run.end);) {
        ++run.end;
    }
    const std::int64_t labelled =
        batch.widthOf(row) - std::ranges::count(batch.inRow(batch.labels, row), batch.ignoredLabel);
    return labelled > 0 && labelled == run.end - run.begin ? std::optional(run) : std::nullopt;
}

} // namespace

void findLabelsOnPadding(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;

    std::int64_t total = 0;
    const bool isDeclared = batch.hasMask || !batch.statedLengths.empty() ||
                            batch.form != BatchForm::Padded || batch.role == SequenceRole::Target;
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
        fault.finding = fmt::format("By {}, {} loss.", inQuotes(batch.labelsName),
                                    formatCount(total, "cell of padding carries", "cells of padding carry"));
    }
}

void findUnsupervisedRows(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 0; row < batch.rows() && labelsAreCheckable(checking) && checking.labels.isCausal;
         ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        const std::int64_t neverLabelled = batch.form == BatchForm::Padded ? 0 : 1;
        if ((end - begin > neverLabelled || batch.role == SequenceRole::Target) &&
            std::ranges::count(batch.inRow(batch.labels, row), batch.ignoredLabel) == batch.widthOf(row)) {
            fault.add(row, {begin, end});
        }
    }
    fault.finding = fmt::format("By {}, no token of {} carries loss.", inQuotes(batch.labelsName),
                                formatCount(std::ssize(fault.rows), "row"));
}

void findMisalignedLabels(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    for (const std::int64_t row : checking.labels.isCausal ? checking.labels.misfits : Integers()) {
        addLabelledCells(batch, row, fault);
    }
    fault.finding =
        "The labels repeat the ids, but stand neither under them nor one step ahead in every row.";
}

void findPreShiftedLabels(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    // Under other names they are for a loss that does not shift.
    const bool isForTransformers =
        batch.role == SequenceRole::Input && leafName(batch.idsName).ends_with("input_ids") &&
        leafName(batch.labelsName).ends_with("labels") && !contains(batch.labelsName, "shift");
    if (isForTransformers && checking.labels.isCausal && checking.labels.shift == 1) {
        addAllLabelledCells(batch, fault);
        fault.finding = "Each label is the next step's id.";
    }
}

void findUnshiftedDecoderInput(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    if (batch.role == SequenceRole::Decoder && checking.labels.isCausal && checking.labels.shift == 0 &&
        !contains(batch.labelsName, "mask")) {
        addAllLabelledCells(batch, fault);
        fault.finding = fmt::format("At each step {} holds the token that {} asks for.",
                                    inQuotes(batch.idsName), inQuotes(batch.labelsName));
    }
}

void findLabelsByWord(const Checking& checking, Fault& fault) {
    constexpr std::int64_t kTellingTail = 3;
    const Batch& batch = checking.batch;
    if (!labelsAreCheckable(checking) || checking.labels.isCausal || batch.channels > 0 ||
        batch.role != SequenceRole::Input) {
        return;
    }
    Fault found = fault;
    bool isTelling = false;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::optional<CellRun> run = openingRunOfLabels(batch, row);
        if (!run) {
            return;
        }
        const auto [begin, end] = batch.keptExtent(row);
        const auto isSpecial = [&](std::int64_t cell) {
            return batch.tokenizer && batch.tokenizer->vocabulary.isSpecial(batch.ids[cell]);
        };
        // One token without a label may close the text, and after a special one comes a second text.
        if (end - run->end > 1 && !isSpecial(run->end)) {
            found.add(row, {run->end, end});
            isTelling = isTelling || (run->end - run->begin > 1 &&
                                      (run->begin == begin || end - run->end >= kTellingTail));
            found.isCaution = found.isCaution && !isSpecial(run->begin);
        }
    }
    if (isTelling) {
        fault = found;
        fault.finding = "The labels follow each other without a gap, and run out before the tokens do.";
    }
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
