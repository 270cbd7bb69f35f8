#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// With no limit on the skip, pairs grow with the square of the words.
constexpr std::size_t kMostWordsWithAnySkip = 50'000;
constexpr std::uint32_t kNoPosition = UINT32_MAX;

/// A text's pairs, visited by their first word, so that one count for each second word is enough.
class SkipPairs {
public:
    SkipPairs(SymbolView text, std::size_t vocabulary, std::size_t reach)
        : m_text(text), m_reach(reach), m_latest(vocabulary, kNoPosition), m_previous(text.size()) {
        for (std::uint32_t at = 0; at < text.size(); ++at) {
            m_previous[at] = std::exchange(m_latest[text[at]], at);
            m_total += followersOf(at).size();
        }
    }

    std::uint32_t total() const { return m_total; }
    bool has(SymbolId word) const { return m_latest[word] != kNoPosition; }

    template <class Take>
    void forEachAfter(SymbolId first, Take take) const {
        for (std::uint32_t at = m_latest[first]; at != kNoPosition; at = m_previous[at]) {
            std::ranges::for_each(followersOf(at), take);
        }
    }

private:
    SymbolView followersOf(std::size_t at) const {
        return m_text.subspan(at + 1, std::min(m_reach, m_text.size() - at - 1));
    }

    SymbolView m_text;
    std::size_t m_reach;
    std::uint32_t m_total = 0;
    std::vector<std::uint32_t> m_latest;
    std::vector<std::uint32_t> m_previous;
};

/// ROUGE-1.5.5 leaves the last word out of SU's unigrams.
SymbolView withoutLast(SymbolView text) {
    return text.first(std::max<std::size_t>(text.size(), 1) - 1);
}

void countSkipBigrams(Segment& segment, std::span<Overlap> out) {
    const SymbolTexts& words = segment.symbols(Unit::RougeWord);
    const std::optional<std::size_t> skip = segment.options().skip;
    if (!skip && std::max(words.candidate().size(), words.reference(0).size()) > kMostWordsWithAnySkip) {
        throw Error(
            fmt::format("a segment has more than {} words, the limit for skip-bigrams at any distance",
                        formatCount(kMostWordsWithAnySkip)),
            "Give --skip a number.");
    }
    const std::size_t reach = skip.value_or(kMostWordsWithAnySkip) + 1;
    const SkipPairs candidate(words.candidate(), words.vocabulary, reach);
    const SkipPairs reference(words.reference(0), words.vocabulary, reach);

    std::vector<std::uint32_t> unused(words.vocabulary);
    std::uint32_t matched = 0;
    const auto offer = [&](SymbolId word) { ++unused[word]; };
    const auto take = [&](SymbolId word) {
        const std::uint32_t hit = unused[word] > 0 ? 1 : 0;
        unused[word] -= hit;
        matched += hit;
    };
    for (SymbolId first = 0; first < words.vocabulary; ++first) {
        if (candidate.has(first) && reference.has(first)) {
            candidate.forEachAfter(first, offer);
            reference.forEachAfter(first, take);
            candidate.forEachAfter(first, [&](SymbolId word) { unused[word] = 0; });
        }
    }
    out[0] = {candidate.total(), reference.total(), matched};

    const SymbolView offered = withoutLast(words.candidate());
    const SymbolView wanted = withoutLast(words.reference(0));
    std::ranges::for_each(offered, offer);
    std::ranges::for_each(wanted, take);
    out[1] = {static_cast<std::uint32_t>(candidate.total() + offered.size()),
              static_cast<std::uint32_t>(reference.total() + wanted.size()), matched};
}

std::vector<Measure> skipBigramMeasures(const CompareOptions& options, std::string_view /*references*/) {
    std::vector<Measure> measures;
    for (const char* kind : {"S", "SU"}) {
        const std::string id = kind + (options.skip ? std::to_string(*options.skip) : "*");
        measures.push_back({.id = id, .title = "ROUGE-" + id, .signature = rougeSignature(options, "1")});
    }
    return measures;
}

} // namespace

Metric skipBigramMetric() {
    return {"rouge-s", skipBigramMeasures, countSkipBigrams};
}

} // namespace loupe
