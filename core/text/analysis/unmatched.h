#pragma once

#include "core/text/analysis/tokenized_text.h"
#include "core/text/compare.h"

namespace loupe {

/// An n-gram that one side has more often than the other.
struct UnmatchedNgram {
    Ngram ngram;
    std::size_t unmatched = 0; ///< summed over segments
    std::size_t total = 0;     ///< how often its side has it at all
};

struct UnmatchedRanking {
    std::vector<UnmatchedNgram> extra;
    std::vector<UnmatchedNgram> missed;

    const std::vector<UnmatchedNgram>& of(Side side) const {
        return side == Side::Candidate ? extra : missed;
    }
};

/// The `most` commonest of each side, against the first reference.
UnmatchedRanking rankUnmatched(const Comparison& comparison, std::size_t system, std::size_t order,
                               std::size_t most, const Progress& progress = {});

/// The n-grams of one segment after another.
class SegmentNgrams {
public:
    SegmentNgrams(const Comparison& comparison, std::size_t system, std::size_t order)
        : m_corpus(*comparison.corpus), m_splitter(comparison.options), m_system(system), m_order(order) {}

    void load(std::size_t segment);

    /// On either side.
    bool has(NgramKey key) const;
    /// Appends a key for each of the side's n-grams that has no partner.
    void addUnmatched(Side side, std::vector<NgramKey>& keys) const;

private:
    const Corpus& m_corpus;
    WordSplitter m_splitter;
    std::size_t m_system;
    std::size_t m_order;
    TokenizedText m_text;
    std::array<std::vector<NgramKey>, 2> m_sortedKeys;
};

} // namespace loupe
