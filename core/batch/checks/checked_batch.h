#pragma once

#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"

namespace loupe {

/// One sequence of a batch, with all that was found out about it.
struct CheckedBatch {
    Batch batch;
    std::vector<Fault> faults; ///< the cautions come last
    /// What may be wrong, but a batch alone cannot show.
    std::vector<std::string> hints;
    bool labelsAreTokens = false;
    bool labelsAreAhead = false; ///< each is the next step's token

    // For each cell, once markCells has run.
    std::vector<std::uint8_t> isPadding;
    std::vector<std::uint8_t> isTrained;
    /// For each row, the labels that count in the loss. Empty without labels.
    Integers trainedCounts;
    /// For each row, the tokens that might be trained. Where the labels are ahead, the first is none of them.
    Integers tokenCounts;

    /// Under a model: for each cell the loss of its label, or for each row that of its class. NaN where there
    /// is none.
    std::vector<float> losses;
    std::vector<float> rowLosses;

    std::int64_t trainedTokens() const;
    std::int64_t tokens() const;
    /// Cautions aside.
    bool hasFault() const { return !std::ranges::all_of(faults, &Fault::isCaution); }
};

CheckedBatch checkBatch(Batch batch, const Progress& progress = {});
std::vector<CheckedBatch> checkBatch(std::vector<Batch> sequences, const Progress& progress = {});

/// Of those that are not NaN. NaN if all are.
double meanLoss(std::span<const float> losses);
/// For a view that draws them.
void markCells(CheckedBatch& checked);

/// "no fault", "2 faults, 1 caution"
std::string describeFindings(std::span<const CheckedBatch> sequences);
/// "12 of 40 tokens are trained"
std::string describeTraining(std::int64_t trained, std::int64_t tokens);

} // namespace loupe
