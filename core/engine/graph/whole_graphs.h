#pragma once

#include "core/engine/graph/sized_graphs.h"

namespace loupe {

/// A model with its own inputs and all its outputs, for each shape of its first input.
struct WholeGraphs {
    std::string title;
    Shape usualInput;
    std::shared_ptr<const SizedGraphs> graphs;
};

/// See exampleInput().
at::Tensor exampleTensor(const std::string& name, const Shape& shape, at::ScalarType type, at::Device device);

} // namespace loupe
