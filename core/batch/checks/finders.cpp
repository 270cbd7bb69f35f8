#include "core/batch/checks/finders.h"

#include "core/base/text.h"
#include "core/batch/checks/end_tokens.h"

namespace loupe {
namespace {

bool isOnePadToken(const Batch& batch, const Integers& padRuns) {
    if (!batch.padId) {
        return false;
    }
    const Vocabulary* vocabulary = batch.tokenizer ? &batch.tokenizer->vocabulary : nullptr;
    if (vocabulary != nullptr && batch.padId == vocabulary->pad && vocabulary->eos != kNoToken &&
        !endTokensIn(*vocabulary).contains(vocabulary->pad) && vocabulary->pad != vocabulary->bos) {
        return false;
    }
    Integers closers;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        if (padRuns[row] < batch.widthOf(row)) {
            closers.push_back(batch.ids[batch.fromEdge(row, padRuns[row])]);
        }
    }
    if (closers.size() < 2 || std::ranges::adjacent_find(closers, std::not_equal_to()) != closers.end()) {
        return true;
    }
    // All rows close alike, but that may be a full stop. An EOS is in the longest row too, and is rarely id 0
    // or 1.
    const std::int64_t shortest = std::ranges::min(padRuns);
    return shortest == 1 || (shortest > 1 && (vocabulary != nullptr ? !vocabulary->isSpecial(closers.front())
                                                                    : *batch.padId > 1));
}

} // namespace

Checking::Checking(const Batch& checked) : batch(checked), labels(labelShiftOf(checked)) {
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        padRuns.push_back(batch.padRun(row));
    }
    onePadIsToken = isOnePadToken(batch, padRuns);
    endTokens = endTokensOf(batch, onePadIsToken);
}

bool Checking::isPadding(std::int64_t row, std::int64_t cell) const {
    if (!batch.holdsPad(cell)) {
        return batch.role == SequenceRole::Target && batch.kept[cell] == 0 &&
               batch.labels[cell] == batch.ignoredLabel;
    }
    const std::int64_t depth = std::abs(cell - batch.fromEdge(row, 0));
    if (batch.form != BatchForm::Padded || depth >= padRuns[row]) { // in the text, or at the other edge
        const auto isHidden = [&](std::int64_t other) {
            return other < batch.starts[row] || other >= batch.starts[row + 1] || batch.kept[other] == 0;
        };
        return batch.channels > 0 || (batch.kept[cell] == 0 && (isHidden(cell - 1) || isHidden(cell + 1)));
    }
    const bool isMeant = batch.kept[cell] != 0 || (!batch.hasMask && isTrained(row, cell));
    return depth + 1 != padRuns[row] || !onePadIsToken || !isMeant;
}

bool Checking::isTrained(std::int64_t row, std::int64_t cell) const {
    const std::int64_t place = cell - (labels.isCausal ? labels.shift.value_or(0) : 0);
    return !batch.labels.empty() && place >= batch.starts[row] && batch.labels[place] != batch.ignoredLabel;
}

bool Checking::followsEndToken(std::int64_t row, std::int64_t cell) const {
    constexpr std::int64_t kMostBlanks = 3;
    const std::int64_t earliest = std::max(batch.starts[row], cell - 1 - kMostBlanks);
    std::int64_t before = cell - 1;
    while (before > earliest && batch.tokenizer && isBlankToken(batch.spell(batch.ids[before]))) {
        --before;
    }
    return before >= earliest && endTokens.contains(batch.ids[before]);
}

std::string Checking::named(std::int64_t id) const {
    const std::string number = std::to_string(id);
    return batch.spell(id) == number ? number : number + " " + inQuotes(batch.spell(id));
}

} // namespace loupe
