#pragma once

#include "core/tensor/shape.h"

#include <string>

namespace loupe {

/// One layer's output on one input. The figures are over its finite values.
struct LayerStatistics {
    std::string name;
    Shape shape;
    double least = 0;
    double most = 0;
    double mean = 0;
    double deviation = 0;
    double zeroShare = 0;
    std::int64_t nonFinite = 0;
};

struct LayerSurvey {
    std::vector<LayerStatistics> layers;
    std::string firstNonFinite; ///< empty if all is well
    std::string usualLayer;     ///< a CAM's default; empty if there is none
};

} // namespace loupe
