#pragma once

#include "core/image/picture.h"
#include "core/tensor/shape.h"
#include "core/tensor/statistics.h"

#include <string>

namespace loupe {

/// One layer's output on one input.
struct LayerStatistics {
    std::string name;
    Shape shape;
    Statistics statistics;
};

/// Where each of a layer's channels is highest on one input.
struct ChannelMaxima {
    std::string layer;
    PixelSize grid;
    std::vector<float> values;
    std::vector<std::int32_t> cells; ///< counted row by row
};

struct LayerSurvey {
    std::vector<LayerStatistics> layers;
    std::string firstNonFinite; ///< empty if all is well
    std::string usualLayer;     ///< a CAM's default; empty if there is none
};

} // namespace loupe
