#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// The places of those outputs that could be class scores, the likeliest first. Throws if there is none.
std::vector<std::size_t> scoreOutputs(const Graph& graph);

/// Makes one output the only one, as [batch, classes], and takes it from before any softmax or sigmoid,
/// whose gradient vanishes when the model is sure. Returns the name of what was removed.
/// A regression's values stay as they are.
std::string keepLogits(Graph& graph, std::size_t output, bool isRegression);

/// Throws if the output is scaled to unit length, as an embedding is and class scores never are.
void refuseEmbedding(const Graph& graph);

} // namespace loupe
