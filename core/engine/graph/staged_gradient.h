#pragma once

#include "core/engine/graph/interpreter.h"

namespace loupe {

/// The gradients at some inputs of a number that `score` makes of the graph's first output.
///
/// The graph is cut after each of `cuts`. Only the values that cross a cut are kept, and each stage is run
/// again when the backward pass reaches it, so memory is that of the largest stage.
std::vector<at::Tensor> stagedGradients(const Graph& graph, std::map<Slot, at::Tensor> given,
                                        const std::vector<Slot>& inputs, const std::set<Slot>& cuts,
                                        const std::function<at::Tensor(const at::Tensor&)>& score,
                                        const Progress& progress);

} // namespace loupe
