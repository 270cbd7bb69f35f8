#pragma once

#include <string>
#include <string_view>

namespace loupe {

/// Text as code points, which is what the reference tools count.
using CodePoints = std::u32string;
using CodePointView = std::u32string_view;

/// `text` must be valid UTF-8.
void decodeUtf8(std::string_view text, CodePoints& out);
std::string encodeUtf8(CodePointView text);

/// Python's white space. Libraries disagree about U+001C to U+001F.
constexpr bool isSpace(char32_t letter) {
    if (letter < 0x80) {
        return letter == ' ' || (letter >= 0x09 && letter <= 0x0D) || (letter >= 0x1C && letter <= 0x1F);
    }
    return letter == 0x85 || letter == 0xA0 || letter == 0x1680 || (letter >= 0x2000 && letter <= 0x200A) ||
           letter == 0x2028 || letter == 0x2029 || letter == 0x202F || letter == 0x205F || letter == 0x3000;
}

CodePointView withoutLeadingSpace(CodePointView text);
CodePointView withoutTrailingSpace(CodePointView text);

/// The first letter of the general category, such as 'L', 'N' or 'P'.
char categoryOf(char32_t letter);

/// As Python's str.lower(), with its final sigma and its dotted I.
void makeLowerCase(CodePoints& text);

bool isHan(char32_t letter);
/// Of a script that is written without spaces: Han, kana, Thai, Lao, Khmer or Myanmar.
bool isUnspaced(char32_t letter);

/// Calls `take` with each run of characters between white space.
template <class Take>
void forEachWord(CodePointView text, Take take) {
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
        while (end < text.size() && !isSpace(text[end])) {
            ++end;
        }
        if (end > begin) {
            take(text.substr(begin, end - begin));
        }
    }
}

} // namespace loupe
