#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr std::size_t kBleuOrders = 4;
constexpr double kSmoothingFloor = 0.1;

void countBleu(Segment& segment, std::span<Overlap> out) {
    const NgramCounts& counts = segment.ngrams(Unit::Token, kBleuOrders);
    const auto& closest =
        *std::ranges::min_element(counts.byReference, {}, [](const NgramCounts::ByOrder& byOrder) {
            const Overlap& words = byOrder.front();
            return std::pair(std::abs(std::int64_t{words.reference} - words.candidate), words.reference);
        });
    for (std::size_t order = 0; order < kBleuOrders; ++order) {
        out[order] = {closest[order].candidate, closest[order].reference, counts.matchedInAny[order]};
    }
}

double bleuOf(std::span<const OverlapSum> counts, const CompareOptions& options, Level level) {
    if (counts.front().matched == 0) {
        return 0;
    }
    double product = 1;
    double halving = 1;
    std::size_t orders = 0;
    for (; orders < kBleuOrders; ++orders) {
        const double added = options.smoothing == Smoothing::AddK && orders > 0 ? 1 : 0;
        const double total = static_cast<double>(counts[orders].candidate) + added;
        double matched = static_cast<double>(counts[orders].matched) + added;
        if (total == 0) {
            break;
        }
        if (matched == 0 && options.smoothing == Smoothing::Exp) {
            halving /= 2;
            matched = halving;
        } else if (matched == 0 && options.smoothing == Smoothing::Floor) {
            matched = kSmoothingFloor;
        }
        product *= matched / total;
    }
    // A sentence shorter than four words is judged on the orders that it has.
    if (orders < kBleuOrders && level == Level::Corpus) {
        return 0;
    }
    return 100 * brevityPenalty(counts.front()) * std::pow(product, 1 / static_cast<double>(orders));
}

std::vector<Measure> bleuMeasures(const CompareOptions& options, std::string_view references) {
    constexpr std::array kSmoothingValues{"", "[0.10]", "[1.00]", ""};
    const auto smoothing = static_cast<std::size_t>(options.smoothing);
    return {{.id = "bleu",
             .title = "BLEU",
             .formula = bleuOf,
             .width = kBleuOrders,
             .scale = 100,
             .signature = fmt::format("nrefs:{}|{}|eff:no|tok:{}|smooth:{}{}", references,
                                      caseSignature(options), options.tokenizer->id,
                                      kSmoothingNames.at(smoothing), kSmoothingValues.at(smoothing))}};
}

} // namespace

double brevityPenalty(const OverlapSum& unigrams) {
    if (unigrams.candidate >= unigrams.reference) {
        return 1;
    }
    return unigrams.candidate == 0 ? 0
                                   : std::exp(1 - static_cast<double>(unigrams.reference) /
                                                      static_cast<double>(unigrams.candidate));
}

Metric bleuMetric() {
    return {"bleu", bleuMeasures, countBleu};
}

} // namespace loupe
