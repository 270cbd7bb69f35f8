#pragma once

#include "core/base/progress.h"
#include "core/text/counting/symbols.h"

namespace loupe {

/// Dynamic programming over two texts, 64 words of the reference at a time in the bits of one number. Only
/// the edge between two such strips is kept, so memory grows with the texts and not with their product.
class Aligner {
public:
    explicit Aligner(const Progress& progress) : m_progress(progress) {}

    /// Symbols must be below this.
    void setVocabulary(std::size_t size) { m_positions.assign(size, 0); }

    std::size_t editDistance(SymbolView reference, SymbolView candidate);
    std::size_t commonLength(SymbolView reference, SymbolView candidate);
    /// Sets the flags of the reference's words in the longest common subsequence that rouge-score picks.
    void markCommon(SymbolView reference, SymbolView candidate, std::vector<bool>& marks);

private:
    using Bits = std::uint64_t;
    using Edge = std::vector<std::int8_t>;

    template <class Work>
    void forEachStrip(SymbolView reference, Work work);
    std::size_t advanceCommon(SymbolView reference, SymbolView candidate, Edge& carries);
    void traceBack(SymbolView reference, std::size_t offset, SymbolView& candidate, Edge& carries,
                   std::vector<bool>& marks);

    const Progress& m_progress;
    std::vector<Bits> m_positions; ///< of each symbol in the current strip
    std::vector<Bits> m_columns;   ///< of the last strip: a bit is clear where the common length grows
    Edge m_edge;
};

} // namespace loupe
