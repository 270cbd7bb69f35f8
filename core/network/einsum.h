#pragma once

#include "core/tensor/shape.h"

#include <optional>
#include <string_view>

namespace loupe {

struct Einsum {
    Shape shape;
    /// From left to right. A pair that sums over no shared axis is multiplied elementwise, and counts
    /// nothing.
    std::int64_t macs = 0;
};

/// None if the equation does not fit the operands.
std::optional<Einsum> einsumOf(std::string equation, const std::vector<Shape>& operands);

} // namespace loupe
