#include "core/text/analysis/tokenized_text.h"

#include "core/text/counting/symbols.h"

namespace loupe {

void TokenizedText::assign(std::string_view utf8, WordSplitter& splitter) {
    decodeUtf8(utf8, text);
    const std::span words = splitter.split(text, Unit::Token);
    text = splitter.tokenizedText();
    tokens.clear();
    for (std::size_t at = 0; const CodePointView word : words) {
        at = text.size() - withoutLeadingSpace(CodePointView(text).substr(at)).size();
        tokens.push_back({at, at + word.size(), hashWord(word)});
        at += word.size();
    }
}

NgramKey TokenizedText::keyAt(std::size_t first, std::size_t order) const {
    NgramKey key = 0;
    for (const Token& token : std::span(tokens).subspan(first, order)) {
        key = scrambled(key) + token.hash;
    }
    return key;
}

Ngram TokenizedText::ngramAt(std::size_t first, std::size_t order) const {
    const std::size_t begin = tokens[first].begin;
    return {keyAt(first, order),
            encodeUtf8(CodePointView(text).substr(begin, tokens[first + order - 1].end - begin))};
}

} // namespace loupe
