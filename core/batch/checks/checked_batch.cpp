#include "core/batch/checks/checked_batch.h"

#include "core/base/text.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

namespace loupe {
namespace {

bool endsWithEndToken(const Checking& checking, std::int64_t row) {
    const auto [begin, end] = checking.batch.keptExtent(row);
    return begin < end && checking.followsEndToken(row, end);
}

std::vector<std::string> hintsForTarget(const Batch& batch) {
    std::vector<std::string> hints;
    if (batch.padSide == PadSide::Left) {
        hints.emplace_back("The labels are padded on the left, so a decoder that is fed from them starts on "
                           "padding. Pad them on the right.");
    }
    if (batch.spell(batch.ids.front()) == "<|startoftranscript|>") {
        hints.emplace_back(
            "The labels open with <|startoftranscript|>, which Whisper puts before them again. Cut it off.");
    }
    return hints;
}

std::int64_t tokensInRow(const CheckedBatch& checked, std::int64_t row) {
    const Batch& batch = checked.batch;
    const std::int64_t ahead = checked.labelsAreAhead ? 1 : 0;
    std::int64_t count = 0;
    for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
        const bool isText =
            cell + ahead < batch.starts[row + 1] && batch.kept[cell] != 0 && batch.kept[cell + ahead] != 0;
        count += isText || (!batch.labels.empty() && batch.labels[cell] != batch.ignoredLabel) ? 1 : 0;
    }
    return count;
}

std::vector<std::string> hintsFor(const Checking& checking) {
    const Batch& batch = checking.batch;
    const bool isInput = batch.role == SequenceRole::Input;
    if (batch.role == SequenceRole::Target) {
        return hintsForTarget(batch);
    }
    if (batch.padSide == PadSide::None || batch.paddingFraction() == 0 || batch.padsWithSilence ||
        (!isInput && batch.role != SequenceRole::Encoder)) {
        return {};
    }
    std::vector<std::string> hints;
    const bool isPastCausalText =
        batch.padSide == PadSide::Right && checking.labels.isCausal; // where no token looks
    if (batch.hasMask && !isPastCausalText) {
        hints.emplace_back("A batch cannot show whether the model was given its mask.");
    } else if (!isPastCausalText) {
        hints.emplace_back("There is no mask. The model must make one, or it attends to the padding.");
    }
    if (batch.padSide == PadSide::Left && batch.positions.empty() && batch.channels == 0 && isInput) {
        hints.emplace_back("Left padding with no position ids shifts the text for models with absolute "
                           "positions, such as GPT-2.");
    }
    if (batch.padSide == PadSide::Right && batch.mayBePrompts && batch.labels.empty() &&
        batch.channels == 0 &&
        std::ranges::none_of(std::views::iota(std::int64_t{0}, batch.rows()),
                             std::bind_front(endsWithEndToken, std::cref(checking)))) {
        hints.emplace_back("If these are prompts to generate from, pad them on the left.");
    }
    return hints;
}

void markCells(const Checking& checking, CheckedBatch& checked) {
    const Batch& batch = checking.batch;
    // The model shifts such labels, so nothing predicts the first token of a stored row.
    const bool skipsFirst =
        batch.role == SequenceRole::Input && checking.labels.isCausal && checking.labels.shift == 0;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        std::int64_t count = 0;
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            const bool isSkipped =
                skipsFirst && (batch.form == BatchForm::PackedSequence ? cell == batch.starts[row]
                                                                       : cell % batch.storedWidth == 0);
            checked.isPadding.push_back(checking.isPadding(row, cell) ? 1 : 0);
            checked.isTrained.push_back(!isSkipped && checking.isTrained(row, cell) ? 1 : 0);
            count += !isSkipped && !batch.labels.empty() && batch.labels[cell] != batch.ignoredLabel ? 1 : 0;
        }
        checked.tokenCounts.push_back(tokensInRow(checked, row));
        if (!batch.labels.empty()) {
            checked.trainedCounts.push_back(count);
        }
    }
}

} // namespace

std::int64_t CheckedBatch::trainedTokens() const {
    return std::reduce(trainedCounts.begin(), trainedCounts.end());
}

std::int64_t CheckedBatch::tokens() const {
    return std::reduce(tokenCounts.begin(), tokenCounts.end());
}

CheckedBatch checkBatch(Batch batch, const Progress& progress) {
    CheckedBatch checked{std::move(batch)};
    const Checking checking(checked.batch);
    checked.faults = findFaults(checking, progress);
    checked.hints = hintsFor(checking);
    checked.labelsAreTokens = checking.labels.isCausal;
    checked.labelsAreAhead = checking.labels.isCausal && checking.labels.shift == 1;
    markCells(checking, checked);
    return checked;
}

std::vector<CheckedBatch> checkBatch(std::vector<Batch> sequences, const Progress& progress) {
    std::vector<CheckedBatch> checked;
    checked.reserve(sequences.size());
    for (Batch& batch : sequences) {
        checked.push_back(checkBatch(std::move(batch), progress));
    }
    return checked;
}

std::string describeFindings(std::span<const CheckedBatch> sequences) {
    std::int64_t faults = 0;
    std::int64_t cautions = 0;
    for (const CheckedBatch& checked : sequences) {
        cautions += std::ranges::count(checked.faults, true, &Fault::isCaution);
        faults += std::ranges::count(checked.faults, false, &Fault::isCaution);
    }
    return (faults == 0 ? "no fault" : formatCount(faults, "fault")) +
           (cautions == 0 ? "" : ", " + formatCount(cautions, "caution"));
}

std::string describeTraining(std::int64_t trained, std::int64_t tokens) {
    return fmt::format("{} of {} {} trained", formatCount(trained), formatCount(tokens, "token"),
                       trained == 1 ? "is" : "are");
}

} // namespace loupe
