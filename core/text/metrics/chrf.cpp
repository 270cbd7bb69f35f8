#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::size_t kCharacterOrders = 6;
constexpr std::size_t kWordOrders = 2;
constexpr double kRecallWeight = 4; // β²

/// The operations come in sacreBLEU's order, so that ties between references fall the same way.
template <class Counts>
double chrfOf(const Counts& counts) {
    double precision = 0;
    double recall = 0;
    double orders = 0;
    for (const auto& order : counts) {
        if (order.candidate > 0 && order.reference > 0) {
            precision += order.precision();
            recall += order.recall();
            ++orders;
        }
    }
    if (precision + recall == 0) {
        return 0;
    }
    precision /= orders;
    recall /= orders;
    return 100 * ((1 + kRecallWeight) * precision * recall / (kRecallWeight * precision + recall));
}

template <std::size_t WordOrders>
void countChrf(Segment& segment, std::span<Overlap> out) {
    const NgramCounts& characters = segment.ngrams(Unit::Character, kCharacterOrders);
    double best = -1;
    for (std::size_t reference = 0; reference < characters.byReference.size(); ++reference) {
        std::array<Overlap, kCharacterOrders + WordOrders> counts;
        const auto words =
            std::copy_n(characters.byReference[reference].begin(), kCharacterOrders, counts.begin());
        if constexpr (WordOrders > 0) {
            std::copy_n(segment.ngrams(Unit::ChrfWord, WordOrders).byReference[reference].begin(), WordOrders,
                        words);
        }
        for (Overlap& order : counts) {
            order.candidate = order.reference == 0 ? 0 : order.candidate;
        }
        if (const double score = chrfOf(counts); score > best) {
            best = score;
            std::ranges::copy(counts, out.begin());
        }
    }
}

template <std::size_t WordOrders>
std::vector<Measure> chrfMeasures(const CompareOptions& options, std::string_view references) {
    return {{.id = WordOrders > 0 ? "chrf++" : "chrf",
             .title = WordOrders > 0 ? "chrF++" : "chrF",
             .formula = [](std::span<const OverlapSum> counts, const CompareOptions&,
                           Level) { return chrfOf(counts); },
             .width = kCharacterOrders + WordOrders,
             .scale = 100,
             .signature = fmt::format("nrefs:{}|{}|eff:yes|nc:{}|nw:{}|space:no", references,
                                      caseSignature(options), kCharacterOrders, WordOrders)}};
}

} // namespace

Metric chrfMetric() {
    return {"chrf", chrfMeasures<0>, countChrf<0>};
}

Metric chrfPlusPlusMetric() {
    return {"chrf++", chrfMeasures<kWordOrders>, countChrf<kWordOrders>};
}

} // namespace loupe
