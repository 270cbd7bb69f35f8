#pragma once

#include "core/engine/graph/sized_graphs.h"

namespace loupe {

/// A model with its own inputs and all its outputs, for each shape of its first input.
struct WholeGraphs {
    std::string title;
    Shape usualInput;
    std::shared_ptr<const SizedGraphs> graphs;
};

using ExampleTensors = std::vector<std::pair<std::string, at::Tensor>>;

/// Adds one to trace a model on. Its ids are zeros, which any table has.
void addExample(ExampleTensors& examples, const std::string& name, const Shape& shape, at::ScalarType type,
                at::Device device);

/// For each input, the rows of the smallest table that it leads to. 1 where there is none.
std::vector<std::int64_t> idCountsOf(const Graph& graph);

/// See madeUp().
std::map<Slot, at::Tensor> madeUpInputs(const Graph& graph, const std::vector<std::int64_t>& idCounts,
                                        at::Device device);

} // namespace loupe
