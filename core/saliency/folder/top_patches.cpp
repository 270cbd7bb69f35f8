#include "core/saliency/folder/top_patches.h"

#include <algorithm>

namespace loupe {
namespace {

/// A deep cell can see the whole picture, but responds mostly to what lies over it and its neighbours.
std::pair<double, double> spanAround(int cell, int cells) {
    const double length = std::clamp(3.0 / cells, 0.1, 0.5);
    const double start = std::clamp(((cell + 0.5) / cells) - (length / 2), 0.0, 1 - length);
    return {start, start + length};
}

} // namespace

void TopPatches::add(std::size_t picture, const Corners& seen, const ChannelMaxima& peaks) {
    layer = peaks.layer;
    byChannel.resize(peaks.values.size());
    for (std::size_t channel = 0; channel < byChannel.size(); ++channel) {
        std::vector<TopPatch>& best = byChannel[channel];
        const float value = peaks.values[channel];
        if (!std::isfinite(value) || (best.size() == kKept && value <= best.back().value)) {
            continue;
        }
        const auto [left, right] = spanAround(peaks.cells[channel] % peaks.grid.width, peaks.grid.width);
        const auto [top, bottom] = spanAround(peaks.cells[channel] / peaks.grid.width, peaks.grid.height);
        const Corners place{std::lerp(seen.left, seen.right, left), std::lerp(seen.top, seen.bottom, top),
                            std::lerp(seen.left, seen.right, right),
                            std::lerp(seen.top, seen.bottom, bottom)};
        best.insert(std::ranges::upper_bound(best, value, std::greater(), &TopPatch::value),
                    {picture, value, place});
        best.resize(std::min(best.size(), kKept));
    }
}

} // namespace loupe
