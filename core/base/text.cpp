#include "core/base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

namespace loupe {
namespace {

template <class Number>
std::optional<Number> parseWhole(std::string_view text) {
    Number number{};
    const char* begin = std::to_address(text.begin());
    const auto [end, error] = std::from_chars(begin, begin + text.size(), number);
    return error == std::errc() && end == begin + text.size() ? std::optional(number) : std::nullopt;
}

/// The length in bytes of the first character, or a negative number if it is not UTF-8.
std::ptrdiff_t decodeFirst(std::string_view text, utf8proc_int32_t& codePoint) {
    return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                            &codePoint);
}

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

bool isOneOf(std::string_view word, std::string_view words) {
    return std::ranges::count(split(words, " "), word) > 0;
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    const auto first = text.find_first_not_of(kSpace);
    return first == std::string_view::npos ? ""
                                           : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') {
            letter += 'a' - 'A';
        }
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (auto end = text.find_first_of(separators); end != std::string_view::npos;
         end = text.find_first_of(separators)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

bool isNaturallyBefore(const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return parseWhole<std::int64_t>(text);
}

std::optional<double> parseReal(std::string_view text) {
    return parseWhole<double>(text);
}

std::string utf8Of(std::uint32_t codePoint) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto length = utf8proc_encode_char(
        codePoint > 0x10FFFF ? 0xFFFD : static_cast<utf8proc_int32_t>(codePoint), bytes.data());
    return {bytes.begin(), bytes.begin() + length};
}

std::size_t firstInvalidUtf8(std::string_view text) {
    utf8proc_int32_t codePoint = 0;
    for (std::size_t offset = 0; offset < text.size();) {
        const bool isAscii = static_cast<unsigned char>(text[offset]) < 0x80;
        const auto length = isAscii ? 1 : decodeFirst(text.substr(offset), codePoint);
        if (length < 0) {
            return offset;
        }
        offset += length;
    }
    return std::string_view::npos;
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        utf8proc_int32_t codePoint = 0;
        const auto length = decodeFirst(text, codePoint);
        const std::string_view character = text.substr(0, std::max<std::ptrdiff_t>(length, 1));
        if (length < 0 || utf8proc_category(codePoint) == UTF8PROC_CATEGORY_CC) {
            for (const unsigned char byte : character) {
                shown += fmt::format("\\x{:02x}", byte);
            }
        } else {
            shown += character;
        }
        text.remove_prefix(character.size());
    }
    return shown;
}

std::string inHex(std::string_view bytes) {
    std::string digits;
    for (const unsigned char byte : bytes) {
        digits += fmt::format("{:02x}", byte);
    }
    return digits;
}

std::size_t displayWidth(std::string_view text) {
    std::size_t width = 0;
    for (utf8proc_int32_t codePoint = 0; !text.empty();) {
        text.remove_prefix(std::max<std::ptrdiff_t>(decodeFirst(text, codePoint), 1));
        width += utf8proc_charwidth(codePoint);
    }
    return width;
}

std::string asSentence(std::string clause) {
    if (!clause.empty() && clause.front() >= 'a' && clause.front() <= 'z') {
        clause.front() += 'A' - 'a';
    }
    return clause + '.';
}

std::string inQuotes(std::string_view text) {
    constexpr std::size_t kLongest = 120;
    return fmt::format("\"{}{}\"", printable(text.substr(0, kLongest)), text.size() > kLongest ? "…" : "");
}

std::string formatCount(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3) {
        digits.insert(at, ",");
    }
    return digits;
}

std::string formatCount(std::int64_t count, std::string_view noun, std::string_view plural) {
    if (count != 1 && !plural.empty()) {
        return fmt::format("{} {}", formatCount(count), plural);
    }
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatNumber(double number) {
    if (std::isnan(number)) {
        return "nan";
    }
    return std::abs(number) < 1e7 && number == std::floor(number) ? fmt::format("{:.0f}", number + 0.0)
                                                                  : fmt::format("{:.4g}", number);
}

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit) {
        amount /= 1024;
    }
    return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string suggestNearest(std::string_view name, const std::vector<std::string>& candidates) {
    constexpr std::size_t kSuggestions = 3;
    constexpr std::size_t kComparedBytes = 200;
    const std::string wanted = lowerCase(name.substr(0, kComparedBytes));
    std::vector<std::tuple<bool, std::size_t, std::size_t>> ranked;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        const std::string candidate = lowerCase(candidates[index].substr(0, kComparedBytes));
        ranked.emplace_back(!contains(candidate, wanted), editDistance(wanted, candidate), index);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), kSuggestions));

    std::string names;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        if (rank > 0) {
            names += rank + 1 == ranked.size() ? " or " : ", ";
        }
        names += inQuotes(candidates[std::get<2>(ranked[rank])]);
    }
    return names.empty() ? "" : fmt::format("Did you mean {}?", names);
}

bool isBracketed(std::string_view text) {
    return text.size() > 2 &&
           ((text.front() == '<' && text.back() == '>') || (text.front() == '[' && text.back() == ']'));
}

} // namespace loupe
