#include "core/text/analysis/unmatched.h"

#include "core/base/parallel.h"

#include <iterator>
#include <set>
#include <tuple>
#include <unordered_map>

namespace loupe {
namespace {

using NgramsByKey = std::unordered_map<NgramKey, UnmatchedNgram>;

/// Sorting bare keys takes a quarter of the memory of a map of them, and no text.
NgramsByKey commonest(std::vector<NgramKey> keys, std::size_t most) {
    std::ranges::sort(keys);
    std::set<std::pair<std::size_t, NgramKey>> leaders;
    for (auto run = keys.begin(); run != keys.end();) {
        const auto end = std::find_if(run, keys.end(), [&](NgramKey key) { return key != *run; });
        if (leaders.size() < most || std::cmp_greater(end - run, leaders.begin()->first)) {
            leaders.emplace(end - run, *run);
        }
        if (leaders.size() > most) {
            leaders.erase(leaders.begin());
        }
        run = end;
    }
    NgramsByKey found;
    for (const auto& [count, key] : leaders) {
        found[key] = {{key}, count};
    }
    return found;
}

void countOccurrences(const TokenizedText& text, std::size_t order, NgramsByKey& wanted) {
    for (std::size_t at = 0; at < text.ngramCount(order); ++at) {
        const auto found = wanted.find(text.keyAt(at, order));
        if (found != wanted.end() && found->second.total++ == 0) {
            found->second.ngram = text.ngramAt(at, order);
        }
    }
}

std::vector<UnmatchedNgram> inRankOrder(const NgramsByKey& found) {
    std::vector<UnmatchedNgram> ranked;
    for (const auto& entry : found) {
        ranked.push_back(entry.second);
    }
    std::ranges::sort(ranked, [](const UnmatchedNgram& a, const UnmatchedNgram& b) {
        return std::tie(b.unmatched, a.total, a.ngram.text) < std::tie(a.unmatched, b.total, b.ngram.text);
    });
    return ranked;
}

std::vector<UnmatchedNgram> describe(NgramsByKey wanted, const Segments& texts, std::size_t order,
                                     const CompareOptions& options, const Progress& progress) {
    WordSplitter splitter(options);
    TokenizedText text;
    for (std::size_t segment = 0; segment < texts.size(); ++segment) {
        progress.throwIfCancelled();
        text.assign(texts[segment], splitter);
        countOccurrences(text, order, wanted);
    }
    return inRankOrder(wanted);
}

} // namespace

void SegmentNgrams::load(std::size_t segment) {
    const auto keysOf = [this](std::string_view text, std::vector<NgramKey>& keys) {
        m_text.assign(text, m_splitter);
        keys.resize(m_text.ngramCount(m_order));
        for (std::size_t at = 0; at < keys.size(); ++at) {
            keys[at] = m_text.keyAt(at, m_order);
        }
        std::ranges::sort(keys);
    };
    keysOf(m_corpus.candidate(m_system, segment), m_sortedKeys[0]);
    keysOf(m_corpus.reference(segment), m_sortedKeys[1]);
}

bool SegmentNgrams::has(NgramKey key) const {
    return std::ranges::binary_search(m_sortedKeys[0], key) ||
           std::ranges::binary_search(m_sortedKeys[1], key);
}

void SegmentNgrams::addUnmatched(Side side, std::vector<NgramKey>& keys) const {
    const auto own = static_cast<std::size_t>(side);
    std::ranges::set_difference(m_sortedKeys.at(own), m_sortedKeys.at(1 - own), std::back_inserter(keys));
}

UnmatchedRanking rankUnmatched(const Comparison& comparison, std::size_t system, std::size_t order,
                               std::size_t most, const Progress& progress) {
    const OverlapSum& sums = comparison.systems[system].sums[order - 1];
    std::array<std::vector<NgramKey>, 2> keys;
    keys[0].reserve(sums.candidate - sums.matched);
    keys[1].reserve(sums.reference - sums.matched);
    std::mutex adding;
    forEachRun(comparison.size(), comparison.options.threads, progress, "Ranking n-grams",
               [&](std::size_t begin, std::size_t end) {
                   SegmentNgrams ngrams(comparison, system, order);
                   for (std::size_t segment = begin; segment < end; ++segment) {
                       ngrams.load(segment);
                       const std::scoped_lock lock(adding);
                       ngrams.addUnmatched(Side::Candidate, keys[0]);
                       ngrams.addUnmatched(Side::Reference, keys[1]);
                   }
               });
    UnmatchedRanking ranking;
    parallelFor(keys.size(), [&](std::size_t side) {
        const NamedText& texts =
            side == 0 ? comparison.corpus->systems[system] : comparison.corpus->references.front();
        auto& ranked = side == 0 ? ranking.extra : ranking.missed;
        ranked = describe(commonest(std::move(keys.at(side)), most), *texts.segments, order,
                          comparison.options, progress);
    });
    return ranking;
}

} // namespace loupe
