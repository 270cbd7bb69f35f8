#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/stages/parts.h"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <queue>

namespace loupe {
namespace {

class Bpe {
public:
    Bpe(const Json& description, const Vocabulary& vocabulary)
        : m_vocabulary(vocabulary), m_prefix(textSetting(description, "continuing_subword_prefix")),
          m_suffix(textSetting(description, "end_of_word_suffix")), m_unknown(vocabulary.unknown),
          m_fusesUnknown(settingOf(description, "fuse_unk", false)),
          m_fallsBackToBytes(settingOf(description, "byte_fallback", false)),
          m_prefersWholeWords(settingOf(description, "ignore_merges", false)) {
        m_merges.reserve(description.at("merges").size());
        for (const Json& merge : description.at("merges")) {
            if (merge.is_array()) {
                addMerge(merge.at(0), merge.at(1));
            } else if (const std::string line = merge; !line.starts_with("#version")) {
                addMerge(line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
            }
        }
    }

    void encode(std::string_view word, std::vector<WordPart>& parts) const {
        if (const TokenId whole = m_prefersWholeWords ? m_vocabulary.find(word) : kNoToken;
            whole != kNoToken) {
            parts.emplace_back(whole, 0, word.size());
            return;
        }
        spell(word, parts);
        merge(parts);
    }

private:
    struct Merge {
        std::uint32_t rank;
        TokenId result;
    };

    static std::uint64_t pairOf(std::uint32_t left, std::uint32_t right) {
        return (std::uint64_t{left} << 32U) | right;
    }

    void addMerge(const std::string& left, const std::string& right) {
        const std::array ids{m_vocabulary.find(left), m_vocabulary.find(right),
                             m_vocabulary.find(left + right.substr(std::min(m_prefix.size(), right.size())))};
        if (std::ranges::count(ids, kNoToken) > 0) {
            throw damagedFile(fmt::format("the merge of {} and {} is not in its vocabulary", inQuotes(left),
                                          inQuotes(right)));
        }
        m_merges[pairOf(ids[0], ids[1])] = {m_ranks++, ids[2]};
    }

    void spell(std::string_view word, std::vector<WordPart>& parts) const {
        std::string letter;
        for (std::size_t at = 0, end = 0; at < word.size(); at = end) {
            end = at + letterAt(word, at).bytes;
            letter.assign(at > 0 ? m_prefix : "")
                .append(word, at, end - at)
                .append(end == word.size() ? m_suffix : "");
            if (const TokenId id = m_vocabulary.find(letter); id != kNoToken) {
                parts.emplace_back(id, at, end);
            } else if ((m_fallsBackToBytes && appendAsBytes(m_vocabulary, word, {at, end}, parts)) ||
                       m_unknown == kNoToken) {
                continue;
            } else if (m_fusesUnknown && !parts.empty() && parts.back().id == m_unknown) {
                parts.back().end = end;
            } else {
                parts.emplace_back(m_unknown, at, end);
            }
        }
    }

    const Merge* mergeOf(const std::vector<WordPart>& parts, std::size_t left, std::size_t right) const {
        const auto found = left < parts.size() && right < parts.size()
                               ? m_merges.find(pairOf(parts[left].id, parts[right].id))
                               : m_merges.end();
        return found == m_merges.end() ? nullptr : &found->second;
    }

    /// By a heap over a linked list, so that a word of a million letters is no trouble.
    void merge(std::vector<WordPart>& parts) const {
        using Candidate = std::pair<std::uint32_t, std::size_t>; // rank, left part
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> heap;
        std::vector<std::size_t> next(parts.size());
        std::vector<std::size_t> previous(parts.size() + 1);
        std::iota(next.begin(), next.end(), std::size_t{1});
        std::iota(previous.begin(), previous.end(), std::string::npos);
        const auto consider = [&](std::size_t left) {
            if (const Merge* merge = left < parts.size() ? mergeOf(parts, left, next[left]) : nullptr) {
                heap.emplace(merge->rank, left);
            }
        };
        for (std::size_t left = 0; left < parts.size(); ++left) {
            consider(left);
        }
        while (!heap.empty()) {
            const auto [rank, left] = heap.top();
            heap.pop();
            const std::size_t right = next[left];
            if (const Merge* merge = mergeOf(parts, left, right); merge != nullptr && merge->rank == rank) {
                parts[left] = {merge->result, parts[left].begin, parts[right].end};
                parts[right].id = kNoToken;
                next[left] = next[right];
                previous[next[left]] = left;
                consider(previous[left]);
                consider(left);
            }
        }
        std::erase_if(parts, [](const WordPart& part) { return part.id == kNoToken; });
    }

    const Vocabulary& m_vocabulary;
    std::string m_prefix;
    std::string m_suffix;
    TokenId m_unknown;
    bool m_fusesUnknown;
    bool m_fallsBackToBytes;
    bool m_prefersWholeWords;
    tsl::robin_map<std::uint64_t, Merge, MixedHash> m_merges;
    std::uint32_t m_ranks = 0;
};

} // namespace

WordModel makeBpe(const Json& description, Vocabulary& vocabulary) {
    if (settingOf(description, "dropout", 0.0) > 0) {
        throw Error("its BPE model has dropout, so its ids are random", "Set \"dropout\" to null.");
    }
    readTokenIds(description, vocabulary);
    return std::bind_front(&Bpe::encode, std::make_shared<const Bpe>(description, vocabulary));
}

} // namespace loupe
