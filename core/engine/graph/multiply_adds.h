#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// Of a convolution, a matrix product, attention or a recurrent layer, and 0 for any other call. It is half
/// of what PyTorch's FlopCounterMode counts. `shapes` has those of the slots among the arguments.
std::int64_t multiplyAddsOf(const std::string& op, const std::vector<Argument>& arguments,
                            const Shape& result, const std::map<Slot, Shape>& shapes);

} // namespace loupe
