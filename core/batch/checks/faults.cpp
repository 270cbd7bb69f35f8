#include "core/batch/checks/faults.h"

#include "core/batch/checks/finders.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace loupe {

std::span<const FaultKind> faultTable() {
    static constexpr auto kFaults = std::to_array<FaultKind>({
        {"offsets-invalid", "The offsets do not fit the data",
         "Kernels trust them, and so read the wrong tokens, or past the end.",
         "Build them as 0 followed by the running total of the lengths, after any truncation.",
         findInvalidOffsets, FaultKind::ExplainsAll},
        {"mask-inverted", "The mask is inverted",
         "The model attends to padding alone, and never sees the text.",
         "Invert it. In attention_mask 1 keeps a token, and in key_padding_mask True hides it.",
         findInvertedMask, FaultKind::ExplainsAll},
        {"negative-token-id", "An input id is negative",
         "The embedding fails on it, which on a GPU is a device-side assertion far from the cause.",
         "Pad inputs with the pad id. -100 belongs in the labels alone.", findNegativeIds},
        {"pad-attended", "Padding is attended to",
         "A row's result then depends on how long the other rows are.",
         "Let one step do all the padding and make the mask. Rows that come padded get a mask of ones.",
         findAttendedPadding},
        {"token-masked", "Real tokens are hidden",
         "The model never sees the end, or the start, of these rows.",
         "Count the lengths after the special tokens are added, and pad the mask on the same side as the "
         "ids.",
         findMaskedTokens},
        {"mask-hole", "The mask has holes",
         "Tokens within the text are unseen, and code that takes the mask's sum for the length cuts the row "
         "short.",
         "Make the mask from the lengths, not from ids != pad_id, or give padding an id of its own.",
         findMaskHoles},
        {"empty-row", "A row is empty",
         "Softmax over no token is NaN, and one NaN spoils the whole step's gradients.",
         "Filter out empty examples before they are batched.", findEmptyRows},
        {"lengths-mismatch", "The lengths disagree",
         "Packing and pooling go by the lengths, so they drop tokens or take in padding.",
         "Count them after truncation and special tokens, and reorder them with the rows.",
         findLengthMismatches},
        {"labels-misaligned", "The labels are out of line",
         "The model is taught to predict the wrong token at every step.",
         "Pad the labels on the same side as the ids, and shift them once at most.", findMisalignedLabels,
         FaultKind::AboutLabels},
        {"decoder-input-not-shifted", "The decoder sees its answer",
         "It learns to copy its input, so the loss falls to 0 and generation fails.",
         "Leave decoder_input_ids out, for the model to make from the labels, or shift them one step right.",
         findUnshiftedDecoderInput},
        {"labels-pre-shifted", "The labels are shifted already",
         "A transformers model shifts them again, and learns to skip a token. A loss of your own may expect "
         "them so.",
         "Give such a model labels that equal the ids.", findPreShiftedLabels,
         FaultKind::AboutLabels | FaultKind::MayBeDeliberate},
        {"labels-not-on-pieces", "The labels go by words",
         "After the first word that is split, each label stands under another word's piece.",
         "Align them with word_ids(): the label on a word's first piece, and -100 on the rest and on special "
         "tokens.",
         findLabelsByWord, FaultKind::AboutLabels | FaultKind::MayBeDeliberate},
        {"labels-on-padding", "Padding has labels",
         "Predicting padding is easy, so the loss looks good while the text counts for less.",
         "Set labels[attention_mask == 0] = -100, or pad the labels with -100. If the pad id is the end "
         "token, see first that the mask keeps one.",
         findLabelsOnPadding, FaultKind::AboutLabels},
        {"eos-label-ignored", "The end token is never learnt",
         "The model is never taught to stop, so it generates until the limit.",
         "Give the tokenizer a pad token of its own, or set -100 by the mask and not by the id. A chat "
         "template's {% generation %} block must hold the end token.",
         findIgnoredEos, FaultKind::AboutLabels},
        {"no-end-token", "There is no end token to learn",
         "Unless other batches have one, the model is not taught to stop.",
         "Append the end token to each text or answer, and give it a label.", findMissingEndToken,
         FaultKind::AboutLabels | FaultKind::MayBeDeliberate},
        {"end-token-not-stop", "Generation does not stop at the end token",
         "The model learns to close its turn, and generate() then goes on to the limit.",
         "Add the token's id to eos_token_id in generation_config.json.", findEndThatDoesNotStop,
         FaultKind::AboutLabels},
        {"all-labels-ignored", "A row has no label",
         "It teaches nothing, and a batch of such rows has a loss of NaN.",
         "Raise the maximum length if the answer was cut off, or check the template that marks it.",
         findUnsupervisedRows, FaultKind::AboutLabels},
        {"packed-label-leak", "Labels cross between sequences",
         "The end of each sequence is taught to predict the start of an unrelated one.",
         "Set the first label of each packed sequence to -100.", findLabelLeaks, FaultKind::AboutLabels},
        {"positions-ignore-padding", "Positions count the padding",
         "The same text gets other positions in each batch, which changes its result.",
         "Use position_ids = attention_mask.cumsum(-1) - 1.", findPositionsOverPadding},
        {"positions-not-reset", "Positions do not start again",
         "Later sequences get positions that they never have in use, and flash attention misses their "
         "boundaries.",
         "Count from 0 in each packed sequence.", findUnresetPositions},
        {"cross-sequence-attention", "Sequences see each other",
         "The model draws on unrelated text that it will not have in use.",
         "Use a block-diagonal mask, or no mask and the offsets.", findCrossAttention},
        {"duplicate-bos", "The start token is doubled",
         "The model was trained with one, and answers worse after two.",
         "Tokenize text from a chat template with add_special_tokens=False.", findDuplicateBos},
        {"bos-inside", "A start token stands inside the text",
         "The model learns a token there that it is not given when it generates.",
         "Tokenize the answer with add_special_tokens=False.", findBosInside, FaultKind::MayBeDeliberate},
    });
    return kFaults;
}

void Fault::add(std::int64_t row, CellRun run) {
    if (rows.empty() || rows.back() != row) {
        rows.push_back(row);
    }
    if (!cells.empty() && (cells.back().end == run.begin || cells.back().begin == run.end)) {
        cells.back() = {std::min(cells.back().begin, run.begin), std::max(cells.back().end, run.end)};
    } else if (run.begin < run.end) {
        cells.push_back(run);
    }
}

std::string Fault::message() const {
    return fmt::format("{} {} {}", finding, kind->harm, kind->remedy);
}

std::vector<Fault> findFaults(const Checking& checking, const Progress& progress) {
    const Batch& batch = checking.batch;
    std::vector<Fault> faults;
    for (const FaultKind& kind : faultTable()) {
        progress.throwIfCancelled();
        Fault fault{&kind, kind.has(FaultKind::AboutLabels) ? batch.labelsName : batch.idsName,
                    kind.has(FaultKind::MayBeDeliberate)};
        kind.find(checking, fault);
        if (!fault.rows.empty()) {
            faults.push_back(std::move(fault));
            if (kind.has(FaultKind::ExplainsAll)) {
                break;
            }
        }
    }
    std::ranges::stable_sort(faults, {}, &Fault::isCaution);
    return faults;
}

std::string describeRows(const Integers& rows) {
    constexpr std::size_t kMostRuns = 6;
    std::vector<std::string> runs;
    std::size_t next = 0;
    while (next < rows.size() && runs.size() < kMostRuns) {
        std::size_t last = next;
        while (last + 1 < rows.size() && rows[last + 1] == rows[last] + 1) {
            ++last;
        }
        last = last == next + 1 ? next : last;
        runs.push_back(last == next ? std::to_string(rows[next])
                                    : fmt::format("{} to {}", rows[next], rows[last]));
        next = last + 1;
    }
    return fmt::format("{} {}{}", rows.size() == 1 ? "row" : "rows", fmt::join(runs, ", "),
                       next < rows.size() ? fmt::format(" and {} more", rows.size() - next) : "");
}

} // namespace loupe
