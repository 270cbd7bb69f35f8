#include "core/text/tokens/unicode.h"

#include "core/base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

constexpr char32_t kCapitalSigma = 0x3A3;
constexpr char32_t kFinalSigma = 0x3C2;
constexpr char32_t kDottedCapitalI = 0x130;
constexpr char32_t kDotAbove = 0x307;

bool isCaseIgnorable(char32_t letter) {
    constexpr CodePointView kInsideWords =
        U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A";
    const std::string_view category = utf8proc_category_string(static_cast<utf8proc_int32_t>(letter));
    return category == "Mn" || category == "Me" || category == "Cf" || category == "Lm" || category == "Sk" ||
           kInsideWords.find(letter) != CodePointView::npos;
}

bool isCased(char32_t letter) {
    const auto code = static_cast<utf8proc_int32_t>(letter);
    const std::string_view category = utf8proc_category_string(code);
    return category == "Lu" || category == "Ll" || category == "Lt" || letter == U'ª' || letter == U'º' ||
           utf8proc_tolower(code) != utf8proc_toupper(code);
}

bool endsCasedWord(CodePointView text, std::size_t at) {
    const auto reachesCased = [](const auto& begin, const auto& end) {
        const auto next = std::find_if_not(begin, end, isCaseIgnorable);
        return next != end && isCased(*next);
    };
    const CodePointView before = text.substr(0, at);
    const CodePointView after = text.substr(at + 1);
    return reachesCased(before.rbegin(), before.rend()) && !reachesCased(after.begin(), after.end());
}

} // namespace

void decodeUtf8(std::string_view text, CodePoints& out) {
    out.resize(text.size());
    std::size_t count = 0;
    for (std::size_t at = 0; at < text.size();) {
        const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(&text[at]);
        utf8proc_int32_t code = *bytes;
        at += code < 0x80
                  ? 1
                  : std::max<std::ptrdiff_t>(utf8proc_iterate(bytes, std::ssize(text.substr(at)), &code), 1);
        out[count++] = static_cast<char32_t>(code);
    }
    out.resize(count);
}

std::string encodeUtf8(CodePointView text) {
    std::string bytes;
    for (const char32_t letter : text) {
        bytes += utf8Of(letter);
    }
    return bytes;
}

CodePointView withoutLeadingSpace(CodePointView text) {
    while (!text.empty() && isSpace(text.front())) {
        text.remove_prefix(1);
    }
    return text;
}

CodePointView withoutTrailingSpace(CodePointView text) {
    while (!text.empty() && isSpace(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

char categoryOf(char32_t letter) {
    return *utf8proc_category_string(static_cast<utf8proc_int32_t>(letter));
}

void makeLowerCase(CodePoints& text) {
    bool hasDottedI = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        char32_t& letter = text[at];
        if (letter < 0x80) {
            letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
        } else if (letter == kDottedCapitalI) {
            hasDottedI = true;
        } else if (letter == kCapitalSigma && endsCasedWord(text, at)) {
            letter = kFinalSigma;
        } else {
            letter = static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(letter)));
        }
    }
    if (hasDottedI) {
        for (const char32_t letter : std::exchange(text, {})) {
            text += letter == kDottedCapitalI ? CodePoints{'i', kDotAbove} : CodePoints{letter};
        }
    }
}

bool isHan(char32_t letter) {
    return (letter >= 0x3400 && letter <= 0x9FFF) || (letter >= 0xF900 && letter <= 0xFAFF) ||
           (letter >= 0x20000 && letter <= 0x323AF);
}

bool isUnspaced(char32_t letter) {
    return isHan(letter) || (letter >= 0x3040 && letter <= 0x30FF) ||
           (letter >= 0xFF66 && letter <= 0xFF9F) || (letter >= 0x0E00 && letter <= 0x0EFF) ||
           (letter >= 0x1000 && letter <= 0x109F) || (letter >= 0x1780 && letter <= 0x17FF);
}

} // namespace loupe
