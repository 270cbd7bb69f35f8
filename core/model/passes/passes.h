#pragma once

#include "core/model/graph.h"

namespace loupe {

/// Adds a value to the graph's outputs, and makes gradients stop there: nothing before it is recorded
/// for a backward pass, and its grad() is the score's derivative with respect to it.
Graph withTap(Graph graph, Slot value);

/// Makes every ReLU pass back only positive gradients, as guided backpropagation does.
Graph withGuidedRelus(Graph graph);
int countRelus(const Graph& graph);

} // namespace loupe
