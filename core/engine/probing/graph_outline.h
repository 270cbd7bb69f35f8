#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// The graph must have its shapes.
Outline outlineOf(const Graph& graph);

} // namespace loupe
