#include "core/base/json.h"
#include "core/tokenizer/stages/trie.h"
#include "core/tokenizer/vocabulary.h"

#include <limits>

namespace loupe {
namespace {

class Unigram {
public:
    Unigram(const Json& description, Vocabulary& vocabulary)
        : m_vocabulary(vocabulary), m_fallsBackToBytes(settingOf(description, "byte_fallback", false)) {
        constexpr double kUnknownPenalty = 10;
        for (const Json& entry : description.at("vocab")) {
            const std::string piece = entry.at(0);
            m_pieces.add(piece, static_cast<TokenId>(m_scores.size()));
            vocabulary.add(piece, std::ssize(m_scores));
            m_scores.push_back(entry.at(1));
            m_unknownScore = std::min(m_unknownScore, m_scores.back() - kUnknownPenalty);
        }
        const TokenId unknown = settingOf(description, "unk_id", kNoToken);
        vocabulary.unknown = unknown >= 0 && unknown < vocabulary.size() ? unknown : kNoToken;
    }

    void encode(std::string_view word, std::vector<WordPart>& parts) const {
        for (const WordPart& part : likeliestParts(word)) {
            if (part.id != kNoToken) {
                parts.push_back(part);
            } else if (!m_fallsBackToBytes ||
                       !appendAsBytes(m_vocabulary, word, {part.begin, part.end}, parts)) {
                parts.emplace_back(unknownToken(m_vocabulary, word), part.begin, part.end);
            }
        }
    }

private:
    /// Each run of unknown letters is one part, with no id.
    std::vector<WordPart> likeliestParts(std::string_view word) const {
        struct Best {
            double score = -std::numeric_limits<double>::infinity();
            std::size_t begin = 0;
            TokenId id = kNoToken;
        };
        std::vector<Best> endingAt(word.size() + 1);
        endingAt[0].score = 0;
        for (std::size_t at = 0; at < word.size();) {
            const std::size_t letter = letterAt(word, at).bytes;
            bool isKnown = false;
            const auto offer = [&](std::size_t length, TokenId id) {
                const double score = endingAt[at].score + (id == kNoToken ? m_unknownScore : m_scores[id]);
                if (score > endingAt[at + length].score) {
                    endingAt[at + length] = {score, at, id};
                }
                isKnown = isKnown || length == letter;
            };
            m_pieces.forEachPrefix(word.substr(at), offer);
            if (!isKnown) {
                offer(letter, kNoToken);
            }
            at += letter;
        }
        std::vector<WordPart> parts;
        for (std::size_t end = word.size(); end > 0; end = endingAt[end].begin) {
            if (endingAt[end].id == kNoToken && !parts.empty() && parts.back().id == kNoToken) {
                parts.back().begin = endingAt[end].begin;
            } else {
                parts.emplace_back(endingAt[end].id, endingAt[end].begin, end);
            }
        }
        std::ranges::reverse(parts);
        return parts;
    }

    const Vocabulary& m_vocabulary;
    bool m_fallsBackToBytes;
    Trie m_pieces;
    std::vector<double> m_scores;
    double m_unknownScore = 0;
};

} // namespace

WordModel makeUnigram(const Json& description, Vocabulary& vocabulary) {
    return std::bind_front(&Unigram::encode, std::make_shared<const Unigram>(description, vocabulary));
}

} // namespace loupe
