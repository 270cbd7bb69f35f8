#include "core/saliency/faithfulness.h"

#include <algorithm>
#include <numeric>

namespace loupe {
namespace {

std::vector<double> centredRanks(std::span<const float> values) {
    std::vector<float> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    std::vector<double> ranks;
    for (const float value : values) {
        const auto [first, last] = std::ranges::equal_range(sorted, value);
        ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2);
    }
    return ranks;
}

} // namespace

double ProbabilityCurve::areaUnder(const std::vector<double>& curve) {
    return (std::accumulate(curve.begin(), curve.end(), 0.0) - (curve.front() + curve.back()) / 2) /
           static_cast<double>(curve.size() - 1);
}

double decisiveShare(const std::vector<double>& earlyDeletion, const std::vector<double>& deletion) {
    const auto isHalved = [&](double probability) { return probability < deletion.front() / 2; };
    if (const auto early = std::ranges::find_if(earlyDeletion, isHalved); early != earlyDeletion.end()) {
        return kEarlyShares.at(early - earlyDeletion.begin());
    }
    const auto step = std::ranges::find_if(deletion, isHalved) - deletion.begin();
    return std::min(static_cast<double>(step) / static_cast<double>(deletion.size() - 1), 1.0);
}

const RivalMap* Faithfulness::bestRival() const {
    const auto best = std::ranges::min_element(rivals, {}, [](const RivalMap& rival) {
        return std::pair(decisiveShare(rival.earlyDeletion, rival.deletion),
                         ProbabilityCurve::areaUnder(rival.deletion));
    });
    return best == rivals.end() ? nullptr : &*best;
}

double rankCorrelation(std::span<const float> a, std::span<const float> b) {
    const std::vector<double> first = centredRanks(a);
    const std::vector<double> second = centredRanks(b);
    const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
        return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    };
    const double spread = std::sqrt(dot(first, first) * dot(second, second));
    return spread > 0 ? dot(first, second) / spread : 0;
}

} // namespace loupe
