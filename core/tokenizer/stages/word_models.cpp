#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/parts.h"

#include <fmt/format.h>

#include <utility>

namespace loupe {

Error unsupportedPart(std::string_view stage, std::string_view type, std::string_view supported) {
    return Error(
        fmt::format("its {} {} is not supported", stage, inQuotes(type)),
        fmt::format("These are: {}. For any other, pass a plain vocabulary or lists of ids.", supported));
}

std::int32_t wholeNumberIn(const Json& value) {
    if (!value.is_number_integer() || std::abs(value.get<double>()) > INT32_MAX) {
        throw damagedFile(fmt::format("it has {} where an id or a count belongs",
                                      value.is_number() ? value.dump() : "no number"));
    }
    return value;
}

void readTokenIds(const Json& description, Vocabulary& vocabulary) {
    for (const auto& [token, id] : description.at("vocab").items()) {
        vocabulary.add(token, wholeNumberIn(id));
    }
    vocabulary.unknown = vocabulary.find(textSetting(description, "unk_token"));
}

TokenId unknownToken(const Vocabulary& vocabulary, std::string_view text) {
    if (vocabulary.unknown == kNoToken) {
        throw Error(inQuotes(text) + " is not in the vocabulary, which has no token for unknown words",
                    "Add a line with [UNK] to the vocabulary.");
    }
    return vocabulary.unknown;
}

bool appendAsBytes(const Vocabulary& vocabulary, std::string_view word, ByteSpan part,
                   std::vector<WordPart>& parts) {
    const std::size_t before = parts.size();
    for (const unsigned char byte : word.substr(part.begin, part.end - part.begin)) {
        parts.emplace_back(vocabulary.find(fmt::format("<0x{:02X}>", byte)), part.begin, part.end);
        if (parts.back().id == kNoToken) {
            parts.resize(before);
            return false;
        }
    }
    return true;
}

WordModel wholeWordsOver(const Vocabulary& vocabulary) {
    return [&vocabulary](std::string_view word, std::vector<WordPart>& parts) {
        const TokenId id = vocabulary.find(word);
        parts.emplace_back(id == kNoToken ? unknownToken(vocabulary, word) : id, 0, word.size());
    };
}

WordModel wordPieceOver(const Vocabulary& vocabulary, const std::string& prefix, std::size_t mostLetters) {
    return [&vocabulary, prefix, mostLetters](std::string_view word, std::vector<WordPart>& parts) {
        const std::size_t letters = std::ranges::count_if(word, std::not_fn(continuesCharacter));
        std::size_t begin = 0;
        std::string piece;
        for (std::size_t end = letters > mostLetters ? 0 : word.size(); end > begin;) {
            piece.assign(begin > 0 ? prefix : "").append(word, begin, end - begin);
            if (const TokenId id = vocabulary.find(piece); id != kNoToken) {
                parts.emplace_back(id, begin, end);
                begin = std::exchange(end, word.size());
            } else {
                end = letterBefore(word, end);
            }
        }
        if (begin < word.size()) {
            parts.clear();
            parts.emplace_back(unknownToken(vocabulary, word), 0, word.size());
        }
    };
}

WordModel makeWordModel(const Json& description, Vocabulary& vocabulary) {
    std::string type = textSetting(description, "type");
    if (type.empty()) { // older files leave it to their fields
        type = description.contains("merges")                      ? "BPE"
               : description.at("vocab").is_array()                ? "Unigram"
               : description.contains("continuing_subword_prefix") ? "WordPiece"
                                                                   : "WordLevel";
    }
    if (type == "BPE" || type == "Unigram") {
        return (type == "BPE" ? makeBpe : makeUnigram)(description, vocabulary);
    }
    if (type != "WordPiece" && type != "WordLevel") {
        throw unsupportedPart("model", type, "WordPiece, BPE, Unigram and WordLevel");
    }
    readTokenIds(description, vocabulary);
    return type == "WordLevel"
               ? wholeWordsOver(vocabulary)
               : wordPieceOver(vocabulary, textSetting(description, "continuing_subword_prefix"),
                               static_cast<std::uint32_t>(std::clamp(
                                   settingOf(description, "max_input_chars_per_word", 100.0), 0.0, 1e9)));
}

} // namespace loupe
