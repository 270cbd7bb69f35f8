#include "core/batch/checks/checked_batch.h"

#include "core/base/text.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

#include <cmath>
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

/// The model shifts such labels, so nothing predicts the first token of a stored row.
bool isNeverPredicted(const Checking& checking, std::int64_t row, std::int64_t cell) {
    const Batch& batch = checking.batch;
    return batch.role == SequenceRole::Input && checking.labels.isCausal && checking.labels.shift == 0 &&
           (batch.form == BatchForm::PackedSequence ? cell == batch.starts[row]
                                                    : cell % batch.storedWidth == 0);
}

void countTokens(const Checking& checking, CheckedBatch& checked) {
    const Batch& batch = checking.batch;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::int64_t kept = std::ranges::count(batch.inRow(batch.kept, row), 1);
        std::int64_t trained = 0;
        if (!batch.labels.empty()) {
            const std::span<const std::int64_t> labels = batch.inRow(batch.labels, row);
            const bool skipsFirst = !labels.empty() && labels[0] != batch.ignoredLabel &&
                                    isNeverPredicted(checking, row, batch.starts[row]);
            trained =
                std::ssize(labels) - std::ranges::count(labels, batch.ignoredLabel) - (skipsFirst ? 1 : 0);
            checked.trainedCounts.push_back(trained);
        }
        checked.tokenCounts.push_back(std::max(kept - (checked.labelsAreAhead ? 1 : 0), trained));
    }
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

} // namespace

void markCells(CheckedBatch& checked) {
    const Batch& batch = checked.batch;
    const Checking checking(batch);
    checked.isPadding.clear();
    checked.isTrained.clear();
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
            checked.isPadding.push_back(checking.isPadding(row, cell) ? 1 : 0);
            checked.isTrained.push_back(
                checking.isTrained(row, cell) && !isNeverPredicted(checking, row, cell) ? 1 : 0);
        }
    }
}

double meanLoss(std::span<const float> losses) {
    double sum = 0;
    double count = 0;
    for (const float loss : losses) {
        sum += std::isnan(loss) ? 0 : loss;
        count += std::isnan(loss) ? 0 : 1;
    }
    return count > 0 ? sum / count : NAN;
}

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
    countTokens(checking, checked);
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
