#include "core/text/analysis/selection.h"

#include "core/base/name_filter.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/text/analysis/unmatched.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// Visits a filter, to say whether the current segment passes it.
struct FilterTest {
    std::size_t order;
    SegmentNgrams ngrams;
    const Segments* values = nullptr; ///< of the field that is asked about
    std::size_t segment = 0;
    std::span<const Overlap> counts;
    std::vector<NgramKey> keys;

    bool operator()(std::monostate /*all*/) const { return true; }
    bool operator()(PointPlace place) const { return placeOf(counts[order - 1]) == place; }
    bool operator()(const WithValue& wanted) const { return trimmed((*values)[segment]) == wanted.value; }
    bool operator()(LengthRange range) const {
        return counts[0].reference >= range.least && counts[0].reference < range.limit;
    }

    bool operator()(const WithUnmatched& wanted) {
        const Overlap& ofOrder = counts[order - 1];
        const bool hasAny =
            ofOrder.matched < (wanted.side == Side::Candidate ? ofOrder.candidate : ofOrder.reference);
        if (!hasAny || !wanted.ngram) {
            return hasAny;
        }
        keys.clear();
        ngrams.load(segment);
        ngrams.addUnmatched(wanted.side, keys);
        return std::ranges::binary_search(keys, wanted.ngram->key);
    }

    bool operator()(const WithNgram& wanted) {
        ngrams.load(segment);
        return ngrams.has(wanted.ngram.key);
    }
};

struct FilterDescription {
    std::size_t order;

    std::string operator()(std::monostate /*all*/) const { return ""; }
    std::string operator()(PointPlace place) const {
        return fmt::format("at {}% precision and {}% recall", place.precision, place.recall);
    }
    std::string operator()(LengthRange range) const { return fmt::format("of {} tokens", range.label()); }
    std::string operator()(const WithValue& wanted) const {
        return fmt::format("whose {} is {}", wanted.field, inQuotes(wanted.value));
    }
    std::string operator()(const WithNgram& wanted) const { return "with " + inQuotes(wanted.ngram.text); }

    std::string operator()(const WithUnmatched& wanted) const {
        return fmt::format("with {} {}",
                           wanted.ngram ? inQuotes(wanted.ngram->text) : fmt::format("{}-grams", order),
                           wanted.side == Side::Candidate ? "over-produced" : "missed");
    }
};

} // namespace

double sentenceValue(const Comparison& comparison, const TextFocus& focus, SentenceKey key,
                     std::size_t segment) {
    const auto scoreOf = [&](std::size_t system) {
        return comparison.sentenceScore(system, segment, comparison.measures[focus.measure]);
    };
    switch (key) {
    case SentenceKey::Score:
        return scoreOf(focus.system);
    case SentenceKey::Gap:
        return focus.rival ? scoreOf(focus.system) - scoreOf(*focus.rival) : 0;
    case SentenceKey::Precision:
        return comparison.countsOf(focus.system, segment)[focus.order - 1].precision();
    case SentenceKey::Recall:
        return comparison.countsOf(focus.system, segment)[focus.order - 1].recall();
    default:
        return static_cast<double>(comparison.corpus->numberOf(segment));
    }
}

std::vector<std::uint32_t> selectSentences(const Comparison& comparison, const TextFocus& focus,
                                           const SentenceQuery& query, const Progress& progress) {
    const NameFilter search("(*UCP)(?i)" + query.search);
    const Corpus& corpus = *comparison.corpus;
    std::vector<std::pair<double, std::uint32_t>> keyed(comparison.size(), {NAN, 0});
    const auto* byValue = std::get_if<WithValue>(&query.filter);
    const Segments* values = byValue == nullptr ? nullptr : corpus.field(byValue->field).segments.get();
    forEachRun(comparison.size(), comparison.options.threads, progress, "Finding sentences",
               [&](std::size_t begin, std::size_t end) {
                   FilterTest test{focus.order, {comparison, focus.system, focus.order}, values};
                   for (std::size_t segment = begin; segment < end; ++segment) {
                       test.segment = segment;
                       test.counts = comparison.countsOf(focus.system, segment);
                       const bool found =
                           query.search.empty() || search.matches(corpus.candidate(focus.system, segment)) ||
                           search.matches(corpus.reference(segment)) ||
                           (corpus.source && search.matches((*corpus.source->segments)[segment]));
                       if (found && std::visit(test, query.filter)) {
                           const double value = sentenceValue(comparison, focus, query.sortedBy, segment);
                           keyed[segment] = {query.descending ? -value : value, segment};
                       }
                   }
               });
    std::erase_if(keyed, [](const auto& entry) { return std::isnan(entry.first); });
    std::ranges::sort(keyed);
    std::vector<std::uint32_t> segments(keyed.size());
    std::ranges::transform(keyed, segments.begin(), [](const auto& entry) { return entry.second; });
    return segments;
}

std::string describeFilter(const SentenceFilter& filter, std::size_t order) {
    return std::visit(FilterDescription{order}, filter);
}

} // namespace loupe
