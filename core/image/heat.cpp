#include "core/image/heat.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace loupe {

Heat heatOf(const FloatArray& raw, HeatKind kind) {
    Heat heat{.size = {static_cast<int>(raw.shape[3]), static_cast<int>(raw.shape[2])}};
    // A regression's values may all be negative.
    heat.values.resize(heat.size.area(),
                       kind == HeatKind::Relative ? std::numeric_limits<float>::lowest() : 0);
    for (const float* plane = raw.values.data(); plane < raw.values.data() + raw.values.size();
         plane += heat.values.size()) {
#pragma omp simd
        for (std::size_t index = 0; index < heat.values.size(); ++index) {
            const float value = kind == HeatKind::Pixels ? std::abs(plane[index]) : plane[index];
            heat.values[index] = std::max(heat.values[index], std::isfinite(value) ? value : 0);
        }
    }
    heat.bottom = kind == HeatKind::Relative ? std::ranges::min(heat.values) : 0;
    heat.top = std::ranges::max(heat.values);
    if (kind == HeatKind::Pixels) {
        std::vector<float> ranked = heat.values;
        const std::int64_t last = std::ssize(ranked) - 1;
        const auto percentile = ranked.begin() + (last - (last * 99 / 100));
        // Few values are above it, so a heap of them beats partitioning all.
        std::ranges::partial_sort(ranked, percentile + 1, std::greater());
        heat.clipped = *percentile > 0 && *percentile < heat.top;
        heat.top = heat.clipped ? *percentile : heat.top;
    }
    return heat;
}

Heat signedHeatOf(const FloatArray& raw, HeatKind kind) {
    FloatArray sums{{1, 1, raw.shape[2], raw.shape[3]}, std::vector<float>(raw.shape[2] * raw.shape[3])};
    const float weight = kind == HeatKind::Pixels ? 1 : 1 / static_cast<float>(raw.shape[1]);
    for (std::size_t index = 0; index < raw.values.size(); ++index) {
        sums.values[index % sums.values.size()] +=
            std::isfinite(raw.values[index]) ? weight * raw.values[index] : 0;
    }
    Heat heat = heatOf(sums, HeatKind::Pixels);
    if (kind != HeatKind::Pixels) {
        heat.top = std::ranges::max(heat.values);
        heat.clipped = false;
    }
    heat.values = std::move(sums.values);
    heat.bottom = -heat.top;
    return heat;
}

} // namespace loupe
