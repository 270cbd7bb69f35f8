#include "core/base/text.h"
#include "core/batch/batch.h"
#include "core/batch/checks/end_tokens.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/finders.h"

#include <fmt/format.h>

#include <map>

namespace loupe {
namespace {

bool teachesNextTokens(const Checking& checking) {
    return checking.labels.isCausal && checking.labels.shift;
}

/// An end token that closes trained text, and is not trained itself.
bool isIgnoredEnd(const Checking& checking, std::int64_t row, std::int64_t cell) {
    return checking.endTokens.contains(checking.batch.ids[cell]) && checking.isTrained(row, cell - 1) &&
           !checking.isTrained(row, cell) && !checking.isPadding(row, cell) &&
           !checking.followsEndToken(row, cell);
}

/// A row that fills the width may have been cut there.
bool isWholeText(const Batch& batch, std::int64_t row) {
    constexpr std::int64_t kUsualMultiple = 16;
    const auto [begin, end] = batch.keptExtent(row);
    return begin < end && (end - begin < batch.storedWidth ||
                           (batch.rows() == 1 && batch.storedWidth % kUsualMultiple != 0));
}

/// Without a vocabulary: whether some id stands among the last two labels of each of these rows.
bool mayCloseAlike(const Batch& batch, const Integers& rows) {
    std::map<std::int64_t, std::size_t> rowsClosedBy;
    for (const std::int64_t row : rows) {
        std::set<std::int64_t> last;
        for (std::int64_t cell = batch.starts[row + 1]; cell-- > batch.starts[row] && last.size() < 2;) {
            if (batch.labels[cell] != batch.ignoredLabel) {
                last.insert(batch.labels[cell]);
            }
        }
        std::ranges::for_each(last, [&](std::int64_t id) { ++rowsClosedBy[id]; });
    }
    return rows.size() < 3 ||
           std::ranges::any_of(
               rowsClosedBy,
               [&](const auto& closer) { return 2 * closer.second >= rows.size() && closer.second > 1; });
}

/// It spells letter by letter, with | between the words. Its tokenizer names an EOS, which it never uses.
bool isForCtc(const Vocabulary& vocabulary) {
    return !vocabulary.isByteLevel && vocabulary.find("|") != kNoToken && vocabulary.find("▁") == kNoToken;
}

/// The first cell of a row's text.
std::int64_t textStart(const Checking& checking, std::int64_t row) {
    const Batch& batch = checking.batch;
    return std::max(batch.keptExtent(row).first,
                    batch.starts[row] + (batch.padSide == PadSide::Left ? checking.padRuns[row] : 0));
}

} // namespace

void findIgnoredEos(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    std::int64_t total = 0;
    for (std::int64_t row = 0; row < batch.rows() && teachesNextTokens(checking) && batch.ignoredLabel < 0 &&
                               !checking.endTokens.empty();
         ++row) {
        for (auto [cell, end] = batch.keptExtent(row); ++cell < end;) {
            if (isIgnoredEnd(checking, row, cell)) {
                fault.add(row, cell);
                ++total;
            }
        }
    }
    if (total > 0) {
        const std::int64_t id = batch.ids[fault.cells.front().begin];
        fault.finding =
            fmt::format("The end token {}{} carries no loss after trained text, in {}.", checking.named(id),
                        id == batch.padId ? ", which is also the pad id," : "", formatCount(total, "place"));
    }
}

void findMissingEndToken(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;

    const auto isEnd = [&](std::int64_t label) {
        return label != batch.ignoredLabel &&
               (checking.endTokens.contains(label) || (!batch.tokenizer && label == batch.padId));
    };
    if (!teachesNextTokens(checking) || std::ranges::any_of(batch.labels, isEnd)) {
        return;
    }
    Fault ignored;
    findIgnoredEos(checking, ignored);
    Fault found = fault;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto isLabel = [&](std::int64_t label) { return label != batch.ignoredLabel; };
        if (std::ranges::any_of(batch.inRow(batch.labels, row), isLabel) && isWholeText(batch, row)) {
            found.add(row, batch.keptExtent(row).second - 1);
        }
    }
    // CTC's targets have no end token, and only a vocabulary tells them from a decoder's.
    const bool isKnown =
        batch.tokenizer ? !checking.endTokens.empty() &&
                              (batch.role != SequenceRole::Target || !isForCtc(batch.tokenizer->vocabulary))
                        : batch.role != SequenceRole::Target && !mayCloseAlike(batch, found.rows);
    if (isKnown && ignored.rows.empty()) {
        fault = found;
        fault.finding = batch.tokenizer
                            ? "No label in the batch is an end token."
                            : "The rows close with different tokens, so none seems to be an end token.";
    }
}

void findEndThatDoesNotStop(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    if (batch.stops.empty() || !batch.tokenizer || !teachesNextTokens(checking)) {
        return;
    }
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto [begin, end] = batch.keptExtent(row);
        std::int64_t last = -1; // of the trained text so far, white space aside
        for (std::int64_t cell = begin; cell <= end; ++cell) {
            if (cell < end && checking.isTrained(row, cell)) {
                last = isBlankToken(batch.spell(batch.ids[cell])) ? last : cell;
                continue;
            }
            const std::int64_t id = last < 0 ? kNoToken : batch.ids[last];
            // Any special token closes an answer that more follows. At the row's end it may have been cut
            // there.
            const bool closes =
                checking.endTokens.contains(id) ||
                (cell < end && batch.tokenizer->vocabulary.controls.contains(static_cast<TokenId>(id)));
            if (closes && std::ranges::count(batch.stops, id) == 0) {
                fault.finding = fmt::format("Answers close with {}, and generation stops only at {}{}.",
                                            checking.named(id), checking.named(batch.stops.front()),
                                            batch.stops.size() > 1
                                                ? " and " + formatCount(std::ssize(batch.stops) - 1, "other")
                                                : "");
                fault.add(row, last);
            }
            last = -1;
        }
    }
}

void findDuplicateBos(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    Fault found = fault;
    std::optional<std::int64_t> bos;
    for (std::int64_t row = 0; row < batch.rows() && batch.channels == 0; ++row) {
        const std::int64_t begin = textStart(checking, row);
        const std::int64_t end = batch.keptExtent(row).second;
        if (begin >= end) {
            continue;
        }
        bos = bos.value_or(batch.ids[begin]);
        const auto text = std::span(batch.ids).subspan(begin, end - begin);
        // An id that repeats further on, as silence does, is no BOS.
        if (text.size() < 2 || text[0] != bos || text[1] != bos ||
            !std::ranges::search_n(text.subspan(2), 2, *bos).empty()) {
            return;
        }
        found.add(row, {begin, begin + 2});
    }
    if (bos && (batch.tokenizer ? batch.tokenizer->vocabulary.isSpecial(*bos) : found.rows.size() > 1)) {
        fault = found;
        fault.finding = fmt::format("Every row opens with the id {} twice.", checking.named(*bos));
    }
}

void findBosInside(const Checking& checking, Fault& fault) {
    const Batch& batch = checking.batch;
    const TokenId bos = batch.tokenizer && batch.channels == 0 ? batch.tokenizer->vocabulary.bos : kNoToken;
    // Some tokenizers call the token that opens every turn their BOS.
    if (bos == kNoToken || checking.endTokens.contains(bos) || bos == batch.padId ||
        batch.spell(bos) == "<|im_start|>" || batch.role == SequenceRole::Decoder) {
        return;
    }
    Fault doubled;
    findDuplicateBos(checking, doubled);
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const std::int64_t end = batch.keptExtent(row).second;
        for (std::int64_t cell = textStart(checking, row) + (doubled.rows.empty() ? 1 : 2); cell < end;
             ++cell) {
            if (batch.ids[cell] == bos && !checking.followsEndToken(row, cell)) {
                fault.add(row, cell);
            }
        }
    }
    fault.finding = fmt::format("The id {} stands after the start of a row, with no end token before it.",
                                checking.named(bos));
}

} // namespace loupe
