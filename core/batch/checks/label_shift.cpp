#include "core/batch/checks/label_shift.h"

namespace loupe {
namespace {

/// Fewer labels in a row than this may match the ids by chance.
constexpr std::int64_t kLeastEvidence = 3;

/// The cells that have a label, other than the filler of unmasked padding.
Integers supervisedCells(const Batch& batch, std::int64_t row) {
    Integers cells;
    for (std::int64_t cell = batch.starts[row]; cell < batch.starts[row + 1]; ++cell) {
        const std::int64_t label = batch.labels[cell];
        const bool isFiller = batch.kept[cell] == 0 && (label == batch.padId || label == 0);
        if (label != batch.ignoredLabel && !isFiller) {
            cells.push_back(cell);
        }
    }
    return cells;
}

/// How many of the cells fit, from the first on.
std::size_t fitOf(const Batch& batch, std::int64_t row, std::int64_t textEnd, const Integers& cells,
                  std::int64_t shift) {
    return std::ranges::find_if_not(
               cells,
               [&](std::int64_t cell) {
                   const std::int64_t source = cell + shift;
                   const bool isBeyondText =
                       shift > 0 &&
                       (source == textEnd || (shift == 2 && source == textEnd + 1)); // tokens to come
                   return isBeyondText || (source >= batch.starts[row] && source < batch.starts[row + 1] &&
                                           batch.ids[source] == batch.labels[cell]);
               }) -
           cells.begin();
}

bool fitsSomeShift(const Batch& batch, std::int64_t row, const Integers& cells) {
    const std::int64_t textEnd = batch.keptExtent(row).second;
    std::int64_t effort = 32 * batch.widthOf(row); // or a row of one id would take quadratic time
    for (std::int64_t source = batch.starts[row]; source < batch.starts[row + 1] && effort > 0; ++source) {
        const std::size_t fit = fitOf(batch, row, textEnd, cells, source - cells.front());
        if (fit == cells.size()) {
            return true;
        }
        effort -= static_cast<std::int64_t>(fit);
    }
    return false;
}

} // namespace

LabelShift labelShiftOf(const Batch& batch) {
    if (batch.labels.empty() || batch.ids.empty()) {
        return {};
    }
    std::array<Integers, 2> misfits;
    bool hasEvidence = false;
    std::size_t supervised = 0;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const Integers cells = supervisedCells(batch, row);
        const std::int64_t textEnd = batch.keptExtent(row).second;
        bool fits = false;
        for (const std::int64_t shift : {0, 1}) {
            const bool fitsThis = fitOf(batch, row, textEnd, cells, shift) == cells.size();
            if (!fitsThis) {
                misfits.at(shift).push_back(row);
            }
            fits = fits || fitsThis;
        }
        // torch.roll brings a row's last id round to its start.
        const bool mayWrap = cells.size() > kLeastEvidence && cells.front() == batch.starts[row] &&
                             batch.labels[cells.front()] == batch.ids[batch.starts[row + 1] - 1];
        if (!fits && !fitsSomeShift(batch, row, {cells.begin() + (mayWrap ? 1 : 0), cells.end()})) {
            return {};
        }
        for (std::size_t index = kLeastEvidence - 1; index < cells.size() && !hasEvidence; ++index) {
            hasEvidence = cells[index] - cells[index + 1 - kLeastEvidence] == kLeastEvidence - 1;
        }
        supervised += cells.size();
    }
    const std::int64_t better = misfits[1].size() < misfits[0].size() ? 1 : 0;
    if (misfits.at(better)
            .empty()) { // masked-LM labels on unchanged tokens look the same, where there are few
        return {supervised == 0 || hasEvidence || std::cmp_greater_equal(supervised, batch.rows()), better};
    }
    return {hasEvidence, std::nullopt, misfits.at(better)};
}

} // namespace loupe
