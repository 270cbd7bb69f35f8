#include "core/batch/checks/finders.h"

#include "core/base/text.h"

namespace loupe {
namespace {

bool isOnePadToken(const Batch& batch, const Integers& padRuns) {
    if (!batch.padId) {
        return false;
    }
    const Vocabulary* vocabulary = batch.tokenizer ? &batch.tokenizer->vocabulary : nullptr;
    if (vocabulary != nullptr && batch.padId == vocabulary->pad && vocabulary->eos != kNoToken &&
        vocabulary->pad != vocabulary->eos && vocabulary->pad != vocabulary->bos) {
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
}

std::string Checking::named(std::int64_t id) const {
    const std::string number = std::to_string(id);
    return batch.spell(id) == number ? number : number + " " + inQuotes(batch.spell(id));
}

} // namespace loupe
