#pragma once

#include "core/base/progress.h"
#include "core/engine/graph/graph.h"

#include <ATen/core/Tensor.h>

#include <functional>

namespace loupe {

/// Sees each tensor as a node produces it.
using Observer = std::function<void(const Node& node, Slot slot, const at::Tensor& value)>;

using NamedValues = std::map<std::string, at::Tensor>;

/// Runs a graph through LibTorch's dispatcher, which records gradients as it would for Python. Each input
/// must be given, and is freed after its last use.
NamedValues interpretNamed(const Graph& graph, NamedValues inputs, const Progress& progress = {},
                           const Observer& observe = {});

/// The same for a graph of one input. The outputs are in their order.
std::vector<at::Tensor> interpret(const Graph& graph, const at::Tensor& input, const Progress& progress = {},
                                  const Observer& observe = {});

/// The same for a graph that reads values which it does not make.
std::vector<at::Tensor> interpretFrom(const Graph& graph, std::map<Slot, at::Tensor> given,
                                      const Progress& progress = {}, const Observer& observe = {});

} // namespace loupe
