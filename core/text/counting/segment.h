#pragma once

#include "core/text/counting/aligner.h"
#include "core/text/counting/ngrams.h"
#include "core/text/tokens/words.h"

namespace loupe {

/// One candidate with its references, as the metrics see them. What two metrics share is made once, and the
/// buffers serve segment after segment.
class Segment {
public:
    Segment(const CompareOptions& options, const Progress& progress)
        : m_options(options), m_splitter(options), m_aligner(progress) {}

    /// The candidate, then at least one reference.
    void load(std::span<const std::string_view> texts);

    const CompareOptions& options() const { return m_options; }
    std::span<const CodePoints> texts() const { return m_texts; }
    const SymbolTexts& symbols(Unit unit);
    const NgramCounts& ngrams(Unit unit, std::size_t orders);
    /// The ROUGE words of each line of a text. Text 0 is the candidate.
    void splitSentences(std::size_t text, std::vector<SymbolView>& sentences);
    Aligner& alignerFor(Unit unit);

private:
    struct Made {
        SymbolTexts symbols;
        NgramCounts ngrams;
        bool hasSymbols = false;
        std::size_t orders = 0;
    };

    const CompareOptions& m_options;
    std::vector<CodePoints> m_texts;
    std::size_t m_bytes = 0;
    std::array<Made, kUnitCount> m_made;
    WordSplitter m_splitter;
    WordInterner m_interner;
    NgramCounter m_counter;
    Aligner m_aligner;
};

} // namespace loupe
