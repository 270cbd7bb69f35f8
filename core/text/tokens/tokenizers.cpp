#include "core/text/tokens/tokenizers.h"

#include "core/base/error.h"

#include <algorithm>
#include <array>
#include <functional>

namespace loupe {
namespace {

constexpr auto kIsDigit = [](char32_t letter) { return letter >= '0' && letter <= '9'; };
constexpr auto kIsStopOrComma = [](char32_t letter) { return letter == '.' || letter == ','; };

constexpr auto kStandsAlone = [](char32_t letter) {
    return (letter >= '!' && letter <= '+' && letter != '\'') || letter == '/' ||
           (letter >= ':' && letter <= '@') || (letter >= '[' && letter <= '`') ||
           (letter >= '{' && letter <= '~');
};

/// The first range takes in punctuation and symbols by a slip in sacreBLEU, which equal scores must share.
bool isSplitByZh(char32_t letter) {
    static constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0x2001, 0x2A6D},
                                                                                  {0x2E80, 0x2FDF},
                                                                                  {0x2FF0, 0x303F},
                                                                                  {0x3100, 0x312F},
                                                                                  {0x31A0, 0x31EF},
                                                                                  {0x3200, 0x4DB5},
                                                                                  {0x4E00, 0x9FBB},
                                                                                  {0xF900, 0xFA2D},
                                                                                  {0xFA30, 0xFA6A},
                                                                                  {0xFA70, 0xFAD9},
                                                                                  {0xFE10, 0xFE1F},
                                                                                  {0xFE30, 0xFE4F},
                                                                                  {0xFF00, 0xFFEF}});
    return letter > 0x2000 && std::ranges::any_of(kRanges, [&](auto range) {
               return letter >= range.first && letter <= range.second;
           });
}

template <class Test>
void spaceAround(CodePoints& text, CodePoints& scratch, Test test) {
    scratch.clear();
    for (const char32_t letter : text) {
        if (test(letter)) {
            scratch += {' ', letter, ' '};
        } else {
            scratch += letter;
        }
    }
    text.swap(scratch);
}

enum class Spaces { AfterEach, BeforeEach };

/// A match uses up both its characters, as in a regular expression's substitution.
template <class First, class Second>
void spacePairs(CodePoints& text, CodePoints& scratch, First first, Second second, Spaces spaces) {
    scratch.clear();
    std::size_t copied = 0;
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
        if (second(text[at + 1]) && first(text[at])) {
            scratch.append(text, copied, at - copied);
            if (spaces == Spaces::AfterEach) {
                scratch += {text[at], ' ', text[at + 1], ' '};
            } else {
                scratch += {' ', text[at], ' ', text[at + 1]};
            }
            copied = ++at + 1;
        }
    }
    text.swap(scratch.append(text, copied));
}

void separateAsciiPunctuation(CodePoints& text, CodePoints& scratch) {
    spaceAround(text, scratch, kStandsAlone);
    spacePairs(text, scratch, std::not_fn(kIsDigit), kIsStopOrComma, Spaces::AfterEach);
    spacePairs(text, scratch, kIsStopOrComma, std::not_fn(kIsDigit), Spaces::BeforeEach);
    spacePairs(text, scratch, kIsDigit, [](char32_t letter) { return letter == '-'; }, Spaces::AfterEach);
}

void replaceEvery(CodePoints& text, CodePointView from, CodePointView to) {
    CodePoints replaced;
    std::size_t copied = 0;
    for (auto at = text.find(from); at != CodePoints::npos; at = text.find(from, copied)) {
        replaced.append(text, copied, at - copied).append(to);
        copied = at + from.size();
    }
    if (copied > 0) {
        text.swap(replaced.append(text, copied));
    }
}

void rewrite13a(CodePoints& text) {
    if (std::ranges::none_of(
            text, [](char32_t letter) { return letter == '<' || letter == '&' || letter == '\n'; })) {
        return;
    }
    replaceEvery(text, U"<skipped>", U"");
    replaceEvery(text, U"-\n", U"");
    replaceEvery(text, U"&quot;", U"\"");
    replaceEvery(text, U"&amp;", U"&");
    replaceEvery(text, U"&lt;", U"<");
    replaceEvery(text, U"&gt;", U">");
}

void separate13a(CodePoints& text, CodePoints& scratch) {
    text.insert(0, 1, ' ').push_back(' ');
    separateAsciiPunctuation(text, scratch);
}

void separateIntl(CodePoints& text, CodePoints& scratch) {
    const auto isNoNumber = [](char32_t letter) { return categoryOf(letter) != 'N'; };
    const auto isPunctuation = [](char32_t letter) { return categoryOf(letter) == 'P'; };
    spacePairs(text, scratch, isNoNumber, isPunctuation, Spaces::AfterEach);
    spacePairs(text, scratch, isPunctuation, isNoNumber, Spaces::BeforeEach);
    spaceAround(text, scratch, [](char32_t letter) { return categoryOf(letter) == 'S'; });
}

void separateZh(CodePoints& text, CodePoints& scratch) {
    text.erase(0, text.size() - withoutLeadingSpace(text).size());
    spaceAround(text, scratch, isSplitByZh);
    separateAsciiPunctuation(text, scratch);
}

void separateCharacters(CodePoints& text, CodePoints& scratch) {
    spaceAround(text, scratch, [](char32_t) { return true; });
}

void keepText(CodePoints& /*text*/) {}
void keepSpaces(CodePoints& /*text*/, CodePoints& /*scratch*/) {}

} // namespace

std::span<const Tokenizer> tokenizerTable() {
    static constexpr auto kTokenizers = std::to_array<Tokenizer>({
        {"13a", "Splits off ASCII punctuation. The usual choice", rewrite13a, separate13a},
        {"intl", "Splits off the punctuation and symbols of every script", keepText, separateIntl},
        {"zh", "Chinese: each character is a token", keepText, separateZh},
        {"char", "Every character is a token, as for Japanese or Thai", keepText, separateCharacters},
        {"none", "Splits at spaces only, for text that is already tokenized", keepText, keepSpaces},
    });
    return kTokenizers;
}

const Tokenizer& findTokenizer(std::string_view id) {
    const auto found = std::ranges::find(tokenizerTable(), id, &Tokenizer::id);
    if (found == tokenizerTable().end()) {
        throw Error("there is no such tokenizer", "See --help.", std::string(id));
    }
    return *found;
}

} // namespace loupe
