#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/parts.h"

#include <optional>

namespace loupe {
namespace {

std::string fromBase64(std::string_view text) {
    constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string bytes;
    std::uint32_t bits = 0;
    int held = 0;
    for (const char digit : text.substr(0, text.find('='))) {
        bits = (bits << 6U) | (kDigits.find(digit) & 63U);
        held += 6;
        if (held >= 8) {
            held -= 8;
            bytes += static_cast<char>(bits >> held);
        }
    }
    return bytes;
}

/// SentencePiece's table of replacements: a double-array trie, then the texts that it points into.
class CharacterMap {
public:
    explicit CharacterMap(std::string blob) {
        ByteReader reader(ByteRange::inMemory(std::move(blob)));
        const std::string units = reader.readString(reader.read<std::uint32_t>());
        m_units.resize(units.size() / 4);
        std::copy_n(units.data(), m_units.size() * 4, reinterpret_cast<char*>(m_units.data()));
        m_texts = reader.readString(reader.remaining());
        if (firstInvalidUtf8(m_texts) != std::string::npos) {
            throw damagedFile("its table of characters is not UTF-8");
        }
    }

    /// For the shortest key that `text` begins with, as `tokenizers` has it.
    std::optional<std::string_view> replacementFor(std::string_view text) const {
        std::uint32_t node = offsetOf(unitAt(0));
        for (const unsigned char byte : text) {
            const std::uint32_t unit = unitAt(node ^= byte);
            if (byte == 0 || (unit & 0x800000FFU) != byte) {
                break;
            }
            node ^= offsetOf(unit);
            if ((unit & 0x100U) != 0) {
                return m_texts.c_str() + std::min<std::size_t>(unitAt(node) & 0x7FFFFFFFU, m_texts.size());
            }
        }
        return std::nullopt;
    }

private:
    std::uint32_t unitAt(std::size_t index) const { return index < m_units.size() ? m_units[index] : 0; }
    static std::uint32_t offsetOf(std::uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); }

    std::vector<std::uint32_t> m_units;
    std::string m_texts;
};

} // namespace

Normalizer makePrecompiled(const Json& description) {
    const std::string encoded = textSetting(description, "precompiled_charsmap");
    const auto map =
        std::make_shared<const CharacterMap>(encoded.empty() ? std::string(4, '\0') : fromBase64(encoded));
    return [map](const AlignedText& text, AlignedText& out) {
        forEachGrapheme(text, [&](ByteSpan grapheme) {
            constexpr std::size_t kMostBytesMappedWhole = 5;
            const std::string_view bytes = text.view(grapheme);
            if (const auto whole =
                    bytes.size() <= kMostBytesMappedWhole ? map->replacementFor(bytes) : std::nullopt) {
                return appendInPlaceOf(text, grapheme, *whole, out);
            }
            text.forEachLetter(grapheme, [&](std::int32_t, ByteSpan letter) {
                out.append(map->replacementFor(text.view(letter)).value_or(text.view(letter)),
                           text.origins[letter.begin]);
            });
        });
    };
}

} // namespace loupe
