#pragma once

#include "core/text/counting/overlap.h"
#include "core/text/counting/symbols.h"
#include "core/text/options.h"

#include <array>

namespace loupe {

/// Clipped n-gram counts of one segment. Index 0 is for unigrams.
struct NgramCounts {
    using ByOrder = std::array<Overlap, kHighestOrder>;

    std::vector<ByOrder> byReference;
    /// Each n-gram is clipped to its highest count in any one reference.
    std::array<std::uint32_t, kHighestOrder> matchedInAny{};
};

/// An n-gram is numbered by the pair of its first n − 1 symbols' number and its last symbol. That is exact,
/// costs one look-up whatever n is, and allocates nothing.
class NgramCounter {
public:
    void count(const SymbolTexts& symbols, std::size_t orders, NgramCounts& counts);

private:
    using Number = std::uint32_t; ///< a place in the table

    struct Entry {
        std::uint64_t key = 0; ///< 0 while free
        std::uint32_t inCandidate = 0;
        std::uint32_t inReference = 0;
    };

    Number placeOf(std::uint64_t key) const;
    void indexCandidate(SymbolView candidate, std::size_t order);
    std::uint32_t matchReference(SymbolView reference, std::vector<Number>& numbers, std::size_t order);
    std::uint32_t takeNewlyMatched(std::span<const Number> numbers);

    std::vector<Entry> m_table;
    int m_shift = 0;
    std::vector<std::vector<Number>> m_numbers; ///< of the n-gram at each position of each text
    std::vector<std::uint32_t> m_mostMatched;
};

} // namespace loupe
