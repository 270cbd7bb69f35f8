#include "core/saliency/heat.h"

#include <cmath>

namespace loupe {

Heat heatOf(const FloatArray& raw, HeatKind kind) {
    Heat heat{.size = {static_cast<int>(raw.shape[3]), static_cast<int>(raw.shape[2])}};
    heat.values.resize(heat.size.area());
    for (std::size_t index = 0; index < raw.values.size(); ++index) {
        float& cell = heat.values[index % heat.values.size()];
        const float value = raw.values[index];
        cell =
            std::isfinite(value) ? std::max(cell, kind == HeatKind::Pixels ? std::abs(value) : value) : cell;
    }
    heat.bottom = kind == HeatKind::Relative ? std::ranges::min(heat.values) : 0;
    heat.top = std::ranges::max(heat.values);
    if (kind == HeatKind::Pixels) {
        std::vector<float> ranked = heat.values;
        const auto percentile = ranked.begin() + (std::ssize(ranked) - 1) * 99 / 100;
        std::ranges::nth_element(ranked, percentile);
        heat.clipped = *percentile > 0 && *percentile < heat.top;
        heat.top = heat.clipped ? *percentile : heat.top;
    }
    return heat;
}

} // namespace loupe
