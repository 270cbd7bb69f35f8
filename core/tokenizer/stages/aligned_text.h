#pragma once

#include "core/base/text.h"
#include "core/tokenizer/tokenizer.h"

#include <utf8proc.h>

#include <algorithm>

namespace loupe {

struct ByteSpan {
    std::size_t begin = 0;
    std::size_t end = 0;
};

struct Letter {
    std::int32_t code = 0;
    std::size_t bytes = 1;
};

/// `text` must be valid UTF-8.
inline Letter letterAt(std::string_view text, std::size_t at) {
    Letter letter{static_cast<unsigned char>(text[at])};
    if (letter.code >= 0x80) {
        letter.bytes = std::max<std::ptrdiff_t>(
            1, utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data() + at),
                                std::ssize(text) - at, &letter.code));
    }
    return letter;
}

inline std::size_t letterBefore(std::string_view text, std::size_t at) {
    --at;
    while (at > 0 && continuesCharacter(text[at])) {
        --at;
    }
    return at;
}

/// Unicode's White_Space.
inline bool isWhiteSpace(std::int32_t code) {
    if (code <= 0x85) {
        return code == ' ' || (code >= 0x09 && code <= 0x0D) || code == 0x85;
    }
    const utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

/// UTF-8 in which each byte knows the part of the user's text that it came from.
struct AlignedText {
    std::string bytes;
    std::vector<TextSpan> origins;

    void clear() {
        bytes.clear();
        origins.clear();
    }
    void append(std::string_view text, TextSpan origin) {
        for (const char byte : text) {
            bytes.push_back(byte);
            origins.push_back(origin);
        }
    }
    void append(const AlignedText& source, ByteSpan part) {
        bytes.append(source.view(part));
        origins.insert(origins.end(), source.origins.data() + part.begin, source.origins.data() + part.end);
    }
    ByteSpan whole() const { return {0, bytes.size()}; }
    std::string_view view(ByteSpan part) const {
        return std::string_view(bytes).substr(part.begin, part.end - part.begin);
    }
    TextSpan originOf(ByteSpan part) const { return {origins[part.begin].begin, origins[part.end - 1].end}; }

    /// Calls `take(code, span)`.
    template <class Take>
    void forEachLetter(ByteSpan part, Take take) const {
        for (std::size_t at = part.begin; at < part.end;) {
            const Letter letter = letterAt(bytes, at);
            take(letter.code, ByteSpan{at, at + letter.bytes});
            at += letter.bytes;
        }
    }
};

} // namespace loupe
