#pragma once

#include "core/image/picture.h"
#include "core/tensor/shape.h"

namespace loupe {

/// How a raw map becomes one magnitude for each cell.
enum class HeatKind {
    /// The largest absolute value over channels. A few pixels dwarf the rest, so the scale ends at the 99th
    /// percentile.
    Pixels,
    Regions,  ///< the positive part
    Relative, ///< the values share a large offset, so the scale begins at the least
};

/// A map as it is drawn.
struct Heat {
    PixelSize size;
    std::vector<float> values;
    float bottom = 0; ///< the ends of the colour scale
    float top = 0;
    bool clipped = false; ///< some values lie above it

    bool isBlank() const { return top <= bottom; }
    float at(int x, int y) const { return values[static_cast<std::size_t>(y) * size.width + x]; }
};

Heat heatOf(const FloatArray& raw, HeatKind kind);
/// With its sign, on a scale around 0: the sum over channels, or of regions, which repeat in each, the mean.
Heat signedHeatOf(const FloatArray& raw, HeatKind kind);

} // namespace loupe
