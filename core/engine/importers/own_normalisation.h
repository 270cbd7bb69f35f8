#pragma once

#include "core/engine/graph/graph.h"

#include <optional>

namespace loupe {

/// If the graph begins by shifting and scaling its input as a preprocessing step would: the sample that it
/// then expects for white, 1 or 255. It is measured, so the operators that do it do not matter.
std::optional<double> whiteOfOwnNormalisation(const Graph& graph, std::int64_t channels, at::Device device);

bool resizesItsInput(const Graph& graph);

} // namespace loupe
