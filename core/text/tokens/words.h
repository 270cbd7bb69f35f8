#pragma once

#include "core/text/options.h"

namespace loupe {

/// What a metric counts. Each reference tool has its own idea of a word.
enum class Unit { Token, Character, ChrfWord, RougeWord, WerWord };
inline constexpr std::size_t kUnitCount = 5;

/// Splits text after text, reusing its buffers.
class WordSplitter {
public:
    explicit WordSplitter(const CompareOptions& options) : m_options(options) {}

    /// The words are valid until the next call.
    std::span<const CodePointView> split(CodePointView text, Unit unit);
    /// What the last Unit::Token split was of: the text lower-cased and rewritten, with its own spaces.
    CodePointView tokenizedText() const { return m_rewritten; }

private:
    void splitTokens();
    void splitChrfWords();
    void splitRougeWords();
    void splitWerWords();
    void addRougeWord(std::size_t begin, std::size_t end);

    const CompareOptions& m_options;
    CodePoints m_text;
    CodePoints m_rewritten;
    CodePoints m_scratch;
    std::string m_stem;
    std::vector<CodePointView> m_words;
};

} // namespace loupe
