#include "core/text/counting/symbols.h"

#include <bit>
#include <cstdint>

namespace loupe {

std::uint64_t hashWord(CodePointView word) {
    std::uint64_t hash = word.size();
    for (const char32_t letter : word) {
        hash = (std::rotl(hash, 23) ^ letter) * 0x9E3779B97F4A7C15ULL;
    }
    return scrambled(hash);
}

void WordInterner::reset(std::size_t mostWords) {
    m_letters.clear();
    m_ends.assign(1, 0);
    m_slots.assign(std::bit_ceil(mostWords + mostWords / 2 + 1), 0);
}

SymbolId WordInterner::intern(CodePointView word) {
    const std::size_t mask = m_slots.size() - 1;
    for (std::size_t place = hashWord(word) & mask;; place = (place + 1) & mask) {
        SymbolId& slot = m_slots[place];
        if (slot == 0) {
            slot = static_cast<SymbolId>(m_ends.size());
            m_ends.push_back(m_letters.append(word).size());
        }
        if (CodePointView(m_letters).substr(m_ends[slot - 1], m_ends[slot] - m_ends[slot - 1]) == word) {
            return slot - 1;
        }
    }
}

} // namespace loupe
