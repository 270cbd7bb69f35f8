#pragma once

#include "core/tensor/shape.h"

namespace loupe {

/// [2, count]: the places on [0, 1] and their weights, at which Captum integrates.
FloatArray gaussLegendre(std::int64_t count);

} // namespace loupe
