#include "core/tagging/reading/sequence_words.h"

#include "core/base/text.h"
#include "core/tagging/reading/tag_list.h"
#include "core/text/input/text_file.h"
#include "core/text/tokens/unicode.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {

std::vector<std::vector<std::string>> wordsFor(const Value& root, const Path& file) {
    std::vector<std::vector<std::string>> sequences;
    if (!file.empty()) {
        const TextFile lines = readText({file, std::nullopt, TextFormat::Lines});
        for (const std::string_view line : linesOf(lines)) {
            if (!trimmed(line).empty()) {
                sequences.push_back({std::string(line)});
            }
        }
        return sequences;
    }
    for (const char* key : {"tokens", "words", "sentences", "texts", "text"}) {
        const Value* list = root.find(key);
        for (std::size_t index = 0;
             list != nullptr && index < list->entries.size() && sequences.size() == index; ++index) {
            const Value& item = list->at(index);
            if (std::vector<std::string> words =
                    item.kind == Value::Kind::String ? std::vector{item.text()} : numberedNamesIn(item);
                !words.empty()) {
                sequences.push_back(std::move(words));
            }
        }
    }
    return sequences;
}

std::vector<std::string> tokensOfLength(const std::vector<std::string>& given, std::int64_t length,
                                        bool& isSpaced) {
    isSpaced = true;
    if (given.size() != 1) {
        return given;
    }
    const std::string line = checkedUtf8(given.front());
    std::vector<std::string> words;
    forEachSpacedWord(line, [&](std::string_view word) { words.emplace_back(word); });
    CodePoints letters;
    decodeUtf8(line, letters);
    isSpaced = std::ssize(words) == length || std::ssize(letters) != length;
    if (!isSpaced) {
        words.clear();
        std::ranges::transform(letters, std::back_inserter(words), utf8Of);
    }
    return words;
}

} // namespace loupe
