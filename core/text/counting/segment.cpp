#include "core/text/counting/segment.h"

namespace loupe {

void Segment::load(std::span<const std::string_view> texts) {
    m_texts.resize(texts.size());
    m_bytes = 0;
    for (std::size_t index = 0; index < texts.size(); ++index) {
        decodeUtf8(texts[index], m_texts[index]);
        m_bytes += texts[index].size();
    }
    for (Made& made : m_made) {
        made.hasSymbols = false;
        made.orders = 0;
    }
}

const SymbolTexts& Segment::symbols(Unit unit) {
    Made& made = m_made[static_cast<std::size_t>(unit)];
    if (std::exchange(made.hasSymbols, true)) {
        return made.symbols;
    }
    m_interner.reset(unit == Unit::Character ? 0 : m_bytes);
    made.symbols.texts.resize(m_texts.size());
    for (std::size_t index = 0; index < m_texts.size(); ++index) {
        std::vector<SymbolId>& text = made.symbols.texts[index];
        text.clear();
        for (const CodePointView word : m_splitter.split(m_texts[index], unit)) {
            if (unit == Unit::Character) {
                text.insert(text.end(), word.begin(), word.end());
            } else {
                text.push_back(m_interner.intern(word));
            }
        }
    }
    made.symbols.vocabulary = m_interner.size();
    return made.symbols;
}

const NgramCounts& Segment::ngrams(Unit unit, std::size_t orders) {
    Made& made = m_made[static_cast<std::size_t>(unit)];
    if (made.orders < orders) {
        m_counter.count(symbols(unit), made.orders = orders, made.ngrams);
    }
    return made.ngrams;
}

void Segment::splitSentences(std::size_t text, std::vector<SymbolView>& sentences) {
    sentences.clear();
    SymbolView words = symbols(Unit::RougeWord).texts[text];
    CodePointView rest = m_texts[text];
    for (auto end = rest.find('\n'); end != CodePointView::npos; end = rest.find('\n')) {
        sentences.push_back(words.first(m_splitter.split(rest.substr(0, end), Unit::RougeWord).size()));
        words = words.subspan(sentences.back().size());
        rest.remove_prefix(end + 1);
    }
    sentences.push_back(words);
}

Aligner& Segment::alignerFor(Unit unit) {
    m_aligner.setVocabulary(symbols(unit).vocabulary);
    return m_aligner;
}

} // namespace loupe
