#include "core/base/text.h"
#include "core/tokenizer/stages/added_tokens.h"
#include "core/tokenizer/stages/stages.h"

#include <utility>

namespace loupe {

class CachingTokenizer::Work {
public:
    explicit Work(const SubwordTokenizer& tokenizer) : m_stages(*tokenizer.stages) {}

    std::span<const Token> encode(std::string_view text) {
        m_tokens.clear();
        m_raw.bytes = text;
        m_raw.origins.resize(text.size());
        std::uint32_t letters = 0;
        for (std::size_t at = 0; at < text.size(); ++at) {
            letters += !continuesCharacter(text[at]) ? 1 : 0;
            m_raw.origins[at] = {letters - 1, letters};
        }
        m_stages.rawTokens.cut(m_raw, m_rawParts);
        for (const auto& [span, id] : m_rawParts) {
            if (id == kNoToken) {
                encodeBetweenTokens(span);
            } else {
                addToken(id, m_raw, span, true);
            }
        }
        return m_tokens;
    }

private:
    static constexpr std::size_t kMostWordsKept = 200'000;
    static constexpr std::size_t kLongestWordKept = 64;

    void encodeBetweenTokens(ByteSpan part) {
        m_normalized.clear();
        m_normalized.append(m_raw, part);
        m_stages.normalize(m_normalized, m_spare.text);
        m_stages.normalizedTokens.cut(m_normalized, m_normalizedParts);
        for (const auto& [span, id] : m_normalizedParts) {
            if (id == kNoToken) {
                encodeWords(span);
            } else {
                addToken(id, m_normalized, span, true);
            }
        }
    }

    void encodeWords(ByteSpan part) {
        m_words.text.clear();
        m_words.text.append(m_normalized, part);
        m_words.spans = {m_words.text.whole()};
        for (const Splitter& step : m_stages.splitters) {
            step(m_words, m_spare);
        }
        for (const ByteSpan word : m_words.spans) {
            for (bool isFirst = true; const WordPart& piece : partsOf(m_words.text.view(word))) {
                addToken(piece.id, m_words.text, {word.begin + piece.begin, word.begin + piece.end},
                         std::exchange(isFirst, false));
            }
        }
    }

    const std::vector<WordPart>& partsOf(std::string_view word) {
        if (const auto known = m_known.empty() ? m_known.end() : m_known.find(word); known != m_known.end()) {
            return known->second;
        }
        m_parts.clear();
        if (!word.empty()) {
            m_stages.model(word, m_parts);
        }
        if (m_stages.modelIsCostly && m_known.size() < kMostWordsKept && word.size() <= kLongestWordKept) {
            m_known.emplace(word, m_parts);
        }
        return m_parts;
    }

    void addToken(TokenId id, const AlignedText& text, ByteSpan part, bool startsWord) {
        const TextSpan origin = text.originOf(part);
        m_tokens.push_back(
            {id, m_stages.trimsOffsets ? withoutSpaces(origin, text, part) : origin, startsWord});
    }

    TextSpan withoutSpaces(TextSpan origin, const AlignedText& text, ByteSpan part) const {
        constexpr std::int32_t kLetterForSpace = 0x120;
        std::uint32_t letters = 0;
        std::uint32_t leading = 0;
        std::uint32_t trailing = 0;
        text.forEachLetter(part, [&](std::int32_t code, ByteSpan) {
            trailing = code == kLetterForSpace || isWhiteSpace(code) ? trailing + 1 : 0;
            leading = trailing == ++letters ? letters : leading;
        });
        if (leading > 1 || !m_stages.addsPrefixSpace || (!m_tokens.empty() && origin.begin > 0)) {
            origin.begin = std::min(origin.begin + leading, origin.end);
        }
        return {origin.begin,
                origin.end >= trailing ? std::max(origin.end - trailing, origin.begin) : origin.end};
    }

    const TokenizerStages& m_stages;
    AlignedText m_raw;
    AlignedText m_normalized;
    std::vector<AddedTokens::Found> m_rawParts;
    std::vector<AddedTokens::Found> m_normalizedParts;
    Words m_words;
    Words m_spare;
    std::vector<WordPart> m_parts;
    TextMap<std::vector<WordPart>> m_known;
    std::vector<Token> m_tokens;
};

CachingTokenizer::CachingTokenizer(const SubwordTokenizer& tokenizer)
    : m_work(std::make_unique<Work>(tokenizer)) {
    if (tokenizer.whyNotEncoding) {
        throw Error(*tokenizer.whyNotEncoding);
    }
}

CachingTokenizer::~CachingTokenizer() = default;

std::span<const Token> CachingTokenizer::tokenize(std::string_view text) {
    return m_work->encode(text);
}

} // namespace loupe
