#pragma once

#include "core/text/tokens/unicode.h"

#include <cstdint>
#include <span>
#include <vector>

namespace loupe {

/// A word's number within one segment, or a code point.
using SymbolId = std::uint32_t;
using SymbolView = std::span<const SymbolId>;

/// A segment's candidate, then its references, as symbols.
struct SymbolTexts {
    std::vector<std::vector<SymbolId>> texts;
    /// Words are numbered below this. It is 0 for characters, which are not numbered.
    std::size_t vocabulary = 0;

    SymbolView candidate() const { return texts.front(); }
    SymbolView reference(std::size_t index) const { return texts[index + 1]; }
    std::size_t referenceCount() const { return texts.size() - 1; }
};

std::uint64_t hashWord(CodePointView word);

/// Spreads every bit of the input over the output.
constexpr std::uint64_t scrambled(std::uint64_t bits) {
    bits = (bits ^ bits >> 32U) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 29U) * 0xBF58476D1CE4E5B9ULL;
    return bits ^ bits >> 32U;
}

/// Numbers the words of one segment, and keeps its memory for the next.
class WordInterner {
public:
    void reset(std::size_t mostWords);
    SymbolId intern(CodePointView word);
    std::size_t size() const { return m_ends.size() - 1; }

private:
    CodePoints m_letters;
    std::vector<std::size_t> m_ends;
    std::vector<SymbolId> m_slots; ///< a symbol plus one, or 0
};

} // namespace loupe
