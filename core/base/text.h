#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

bool contains(std::string_view text, std::string_view part);
/// As special tokens are: <pad>, [CLS].
bool isBracketed(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Changes ASCII letters only.
std::string lowerCase(std::string_view text);
/// Splits at any of the separators, and keeps empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// `words` are parted by spaces.
bool isOneOf(std::string_view word, std::string_view words);

/// The order in which layer2 comes before layer10.
bool isNaturallyBefore(const std::string& a, const std::string& b);

/// The whole text as a number, whatever the locale.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseReal(std::string_view text);

/// Whether a byte of UTF-8 is not the first of its character.
constexpr bool continuesCharacter(char byte) {
    return (byte & 0xC0) == 0x80;
}
/// A number that is no character gives the replacement character.
std::string utf8Of(std::uint32_t codePoint);
/// The offset of the first byte that is not UTF-8, or npos.
std::size_t firstInvalidUtf8(std::string_view text);
/// Text from a file, made safe to show: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);
/// Two lower-case digits for each byte.
std::string inHex(std::string_view bytes);
/// How many columns of a terminal printable text takes.
std::size_t displayWidth(std::string_view text);
/// Printable, shortened and in quotation marks, for messages.
std::string inQuotes(std::string_view text);

/// An error's cause with a capital and a full stop.
std::string asSentence(std::string clause);

/// 25,557,032
std::string formatCount(std::int64_t count);
/// 1 tensor; 1,024 tensors
std::string formatCount(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// To four significant digits, or in full if it is a small whole number.
std::string formatNumber(double number);
/// 97.7 MiB
std::string formatBytes(std::uint64_t bytes);

/// "Did you mean …?" with the candidates nearest to a name that was not found.
std::string suggestNearest(std::string_view name, const std::vector<std::string>& candidates);

} // namespace loupe
