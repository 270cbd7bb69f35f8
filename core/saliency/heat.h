#pragma once

#include "core/saliency/picture.h"
#include "core/tensor/shape.h"

namespace loupe {

/// A map as it is drawn: one magnitude for each cell.
struct Heat {
    PixelSize size;
    std::vector<float> values;
    float top = 0;        ///< the value at the top of the colour scale, which starts at 0
    bool clipped = false; ///< some values lie above it

    float at(int x, int y) const { return values[static_cast<std::size_t>(y) * size.width + x]; }
};

/// The largest absolute value over the channels of a raw map. A few pixels of a gradient dwarf the
/// rest, so unless the map is `smooth` its scale ends at the 99th percentile.
Heat heatOf(const FloatArray& raw, bool smooth);

} // namespace loupe
