#pragma once

#include "core/model/graph.h"

#include <optional>

namespace loupe {

/// If the graph begins by shifting and scaling its input as a preprocessing step would: the sample that it
/// then expects for white, 1 or 255.
std::optional<double> whiteOfOwnNormalisation(const Graph& graph);

} // namespace loupe
