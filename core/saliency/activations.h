#pragma once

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

struct LayerSurvey {
    std::vector<LayerStatistics> layers;
    std::string firstNonFinite; ///< empty if all is well
    std::string usualLayer;     ///< a CAM's default; empty if there is none
};

} // namespace loupe
