#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// Whether it is one row of numbers.
bool mayBeScores(const Graph& graph, Slot value);

/// Makes a value the only output, as [batch, classes], and takes it from before any softmax or sigmoid,
/// whose gradient vanishes when the model is sure. Returns the name of what was removed.
/// A regression's values stay as they are.
std::string keepLogits(Graph& graph, Slot output, bool isRegression);

} // namespace loupe
