#include "core/text/counting/ngrams.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace loupe {
namespace {

/// Of a reference's n-gram that the candidate lacks, and so of all that begin with it.
constexpr std::uint32_t kNotInCandidate = UINT32_MAX;

std::uint64_t keyOf(std::uint32_t prefix, SymbolId last) {
    return (std::uint64_t{prefix} + 1) << 32U | last;
}

std::uint32_t ngramsIn(SymbolView text, std::size_t order) {
    return static_cast<std::uint32_t>(std::max(text.size() + 1, order) - order);
}

} // namespace

void NgramCounter::count(const SymbolTexts& symbols, std::size_t orders, NgramCounts& counts) {
    counts.byReference.resize(symbols.referenceCount());
    m_numbers.resize(symbols.texts.size());
    for (std::size_t text = 0; text < m_numbers.size(); ++text) {
        m_numbers[text].assign(symbols.texts[text].size(), 0);
    }
    const bool hasSeveral = symbols.referenceCount() > 1;
    for (std::size_t order = 1; order <= orders; ++order) {
        indexCandidate(symbols.candidate(), order);
        m_mostMatched.assign(hasSeveral ? m_table.size() : 0, 0);
        std::uint32_t matchedInAny = 0;
        for (std::size_t index = 0; index < symbols.referenceCount(); ++index) {
            const SymbolView reference = symbols.reference(index);
            const std::uint32_t matched = matchReference(reference, m_numbers[index + 1], order);
            counts.byReference[index][order - 1] = {ngramsIn(symbols.candidate(), order),
                                                    ngramsIn(reference, order), matched};
            matchedInAny += hasSeveral ? takeNewlyMatched(m_numbers[index + 1]) : matched;
        }
        counts.matchedInAny[order - 1] = matchedInAny;
    }
}

NgramCounter::Number NgramCounter::placeOf(std::uint64_t key) const {
    std::size_t place = (key ^ key >> 21U) * 0x9E3779B97F4A7C15ULL >> m_shift;
    while (m_table[place].key != key && m_table[place].key != 0) {
        place = (place + 1) & (m_table.size() - 1);
    }
    return static_cast<Number>(place);
}

void NgramCounter::indexCandidate(SymbolView candidate, std::size_t order) {
    m_table.assign(std::bit_ceil(2 * candidate.size() + 2), {});
    m_shift = std::countl_zero(m_table.size()) + 1;
    std::vector<Number>& numbers = m_numbers.front();
    numbers.resize(ngramsIn(candidate, order));
    for (std::size_t at = 0; at < numbers.size(); ++at) {
        const std::uint64_t key = keyOf(numbers[at], candidate[at + order - 1]);
        numbers[at] = placeOf(key);
        m_table[numbers[at]].key = key;
        ++m_table[numbers[at]].inCandidate;
    }
}

std::uint32_t NgramCounter::matchReference(SymbolView reference, std::vector<Number>& numbers,
                                           std::size_t order) {
    numbers.resize(ngramsIn(reference, order));
    std::uint32_t matched = 0;
    for (std::size_t at = 0; at < numbers.size(); ++at) {
        if (numbers[at] != kNotInCandidate) {
            const Number place = placeOf(keyOf(numbers[at], reference[at + order - 1]));
            Entry& entry = m_table[place];
            const std::uint32_t hit = entry.inReference < entry.inCandidate ? 1 : 0;
            entry.inReference += hit;
            matched += hit;
            numbers[at] = entry.key == 0 ? kNotInCandidate : place;
        }
    }
    return matched;
}

/// What the latest reference matched beyond those before it. Readies the table for the next.
std::uint32_t NgramCounter::takeNewlyMatched(std::span<const Number> numbers) {
    std::uint32_t gained = 0;
    for (const Number number : numbers) {
        if (number != kNotInCandidate) {
            const std::uint32_t most =
                std::max(m_mostMatched[number], std::exchange(m_table[number].inReference, 0));
            gained += most - std::exchange(m_mostMatched[number], most);
        }
    }
    return gained;
}

} // namespace loupe
