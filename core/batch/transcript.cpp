#include "core/batch/transcript.h"

#include "core/base/text.h"

#include <bit>
#include <charconv>
#include <utility>

namespace loupe {
namespace {

constexpr std::string_view kSpaceMark = "▁";

std::string sentencePieceText(std::string token) {
    if (unsigned byte = 0; token.size() == 6 && token.starts_with("<0x") &&
                           std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5]) {
        return {static_cast<char>(byte)};
    }
    for (std::size_t mark = 0; !isBracketed(token) && (mark = token.find(kSpaceMark)) != std::string::npos;) {
        token.replace(mark, kSpaceMark.size(), " ");
    }
    return token;
}

/// How many bytes at the end begin a character and do not finish it.
std::size_t unfinishedTail(std::string_view text) {
    for (std::size_t count = 1; count <= std::min<std::size_t>(3, text.size()); ++count) {
        const auto lead = static_cast<unsigned char>(text[text.size() - count]);
        if (!continuesCharacter(static_cast<char>(lead))) {
            return std::cmp_greater(std::countl_one(lead), count) && lead >= 0xC0 ? count : 0;
        }
    }
    return 0;
}

} // namespace

std::vector<std::string> readableTokens(const Batch& batch, std::int64_t row) {
    const Vocabulary* vocabulary = batch.tokenizer ? &batch.tokenizer->vocabulary : nullptr;
    const bool hasOwnSpaces = vocabulary != nullptr && vocabulary->isByteLevel;
    const bool marksSpaces = vocabulary != nullptr && (vocabulary->find(kSpaceMark) != kNoToken ||
                                                       vocabulary->find("▁the") != kNoToken);
    const bool marksWordEnds = vocabulary != nullptr && vocabulary->find("a</w>") != kNoToken;
    std::vector<std::string> texts;
    std::string carried;
    for (const std::int64_t id : batch.inRow(batch.ids, row)) {
        std::string token = batch.spell(id);
        if (marksWordEnds) {
            token = token.ends_with("</w>") ? token.substr(0, token.size() - 4) + " " : token;
        } else if (marksSpaces && !hasOwnSpaces) {
            token = sentencePieceText(token);
        } else if (!hasOwnSpaces && !texts.empty()) {
            token = token.size() > 2 && token.starts_with("##") ? token.substr(2) : token.insert(0, " ");
        }
        token.insert(0, carried);
        const std::size_t whole = token.size() - unfinishedTail(token);
        carried = token.substr(whole);
        texts.push_back(token.substr(0, whole));
    }
    if (!texts.empty()) {
        texts.back() += carried;
    }
    return texts;
}

} // namespace loupe
