#pragma once

#include "core/model/graph.h"

namespace loupe {

/// The places of those outputs that could be class scores, the likeliest first. Throws if there is none.
std::vector<std::size_t> scoreOutputs(const Graph& graph);

/// Makes one output the only one, as [batch, classes], and takes it from before any softmax or sigmoid,
/// whose gradient vanishes when the model is sure. Returns the name of what was removed.
std::string keepLogits(Graph& graph, std::size_t output);

} // namespace loupe
