#include "core/text/tokens/words.h"

#include "core/text/tokens/porter.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr std::size_t kShortestStemmed = 4;

bool isAsciiPunctuation(char32_t letter) {
    return (letter >= '!' && letter <= '/') || (letter >= ':' && letter <= '@') ||
           (letter >= '[' && letter <= '`') || (letter >= '{' && letter <= '~');
}

enum class RougeRole { Separator, Letter, Mark, WordByItself };

RougeRole rougeRoleOf(char32_t letter, bool asciiOnly) {
    if (letter < 0x80 || asciiOnly) {
        return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ? RougeRole::Letter
                                                                                    : RougeRole::Separator;
    }
    const char category = categoryOf(letter);
    if (category == 'L' || category == 'N') {
        return isUnspaced(letter) ? RougeRole::WordByItself : RougeRole::Letter;
    }
    const bool isJoiner = letter == 0x200C || letter == 0x200D; // inside Persian and Indic words
    return category == 'M' || isJoiner ? RougeRole::Mark : RougeRole::Separator;
}

} // namespace

std::span<const CodePointView> WordSplitter::split(CodePointView text, Unit unit) {
    m_words.clear();
    m_text = withoutTrailingSpace(text);
    if (m_options.lowercase || unit == Unit::RougeWord) {
        makeLowerCase(m_text);
    }
    switch (unit) {
    case Unit::Token:
        splitTokens();
        break;
    case Unit::Character:
        forEachWord(m_text, [this](CodePointView run) { m_words.push_back(run); });
        break;
    case Unit::ChrfWord:
        splitChrfWords();
        break;
    case Unit::RougeWord:
        splitRougeWords();
        break;
    case Unit::WerWord:
        splitWerWords();
        break;
    }
    return m_words;
}

void WordSplitter::splitTokens() {
    m_options.tokenizer->rewrite(m_text);
    m_rewritten = m_text;
    m_options.tokenizer->separate(m_text, m_scratch);
    forEachWord(m_text, [this](CodePointView token) { m_words.push_back(token); });
}

/// One punctuation mark comes off each word: its last, or failing that its first.
void WordSplitter::splitChrfWords() {
    forEachWord(m_text, [this](CodePointView word) {
        if (word.size() > 1 && (isAsciiPunctuation(word.back()) || isAsciiPunctuation(word.front()))) {
            const std::size_t cut = isAsciiPunctuation(word.back()) ? word.size() - 1 : 1;
            m_words.push_back(word.substr(0, cut));
            word.remove_prefix(cut);
        }
        m_words.push_back(word);
    });
}

void WordSplitter::splitRougeWords() {
    const auto roleAt = [this](std::size_t at) {
        return at < m_text.size() ? rougeRoleOf(m_text[at], m_options.asciiRouge) : RougeRole::Separator;
    };
    for (std::size_t end = 0; end < m_text.size();) {
        const std::size_t begin = end++;
        const RougeRole first = roleAt(begin);
        if (first == RougeRole::Letter || first == RougeRole::WordByItself) {
            const auto continues = [first](RougeRole next) {
                return next == RougeRole::Mark || (next == RougeRole::Letter && first == RougeRole::Letter);
            };
            while (continues(roleAt(end))) {
                ++end;
            }
            addRougeWord(begin, end);
        }
    }
}

void WordSplitter::addRougeWord(std::size_t begin, std::size_t end) {
    CodePointView word = CodePointView(m_text).substr(begin, end - begin);
    if (m_options.stem && word.size() >= kShortestStemmed &&
        std::ranges::all_of(word, [](char32_t letter) { return letter < 0x80; })) {
        m_stem.resize(word.size());
        std::ranges::transform(word, m_stem.begin(),
                               [](char32_t letter) { return static_cast<char>(letter); });
        stemPorter(m_stem);
        std::ranges::copy(m_stem, &m_text[begin]); // a stem is never longer than its word
        word = word.substr(0, m_stem.size());
    }
    m_words.push_back(word);
}

/// As jiwer: a space or any two white characters part words, but a lone tab or no-break space does not.
void WordSplitter::splitWerWords() {
    forEachWord(m_text, [this](CodePointView word) {
        if (!m_words.empty() && m_words.back().end() + 1 == word.begin() && *m_words.back().end() != ' ') {
            m_words.back() = {m_words.back().begin(), word.end()};
        } else {
            m_words.push_back(word);
        }
    });
}

} // namespace loupe
