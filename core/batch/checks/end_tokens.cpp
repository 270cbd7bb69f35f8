#include "core/batch/checks/end_tokens.h"

#include "core/base/text.h"

namespace loupe {

std::set<std::int64_t> endTokensIn(const Vocabulary& vocabulary) {
    std::set<std::int64_t> ends{vocabulary.eos};
    for (const char* name : {"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<end_of_turn>", "<turn|>",
                             "<|end|>", "<|return|>", "<|endoftext|>", "<|end_of_text|>", "<|end_of_turn|>",
                             "<|END_OF_TURN_TOKEN|>", "<eos>", "<｜end▁of▁sentence｜>"}) {
        ends.insert(vocabulary.find(name));
    }
    ends.erase(kNoToken);
    return ends;
}

std::set<std::int64_t> endTokensOf(const Batch& batch, bool onePadIsToken) {
    std::set<std::int64_t> ends =
        batch.tokenizer ? endTokensIn(batch.tokenizer->vocabulary) : std::set<std::int64_t>();
    if (!ends.empty() || !batch.padId || batch.channels > 0) {
        return ends;
    }
    std::int64_t closedRows = 0;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        // A chat template puts a line break after it.
        const bool isBeforeLast = end - begin > 2 && batch.holdsPad(end - 2) && !batch.holdsPad(end - 1);
        if (end - begin > 1 && batch.holdsPad(end - 1) &&
            (onePadIsToken || batch.padSide != PadSide::Right)) {
            return {*batch.padId};
        }
        closedRows += isBeforeLast ? 1 : 0;
    }
    return 2 * closedRows >= batch.rows() ? std::set{*batch.padId} : ends;
}

bool isBlankToken(std::string_view spelt) {
    return trimmed(spelt).empty() || spelt == "▁" || spelt == "<0x0A>";
}

} // namespace loupe
