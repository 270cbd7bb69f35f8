#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// For each block of a transformer, the residual sum that ends it. Empty unless every block has one of the
/// same shape, and all that follows the last reads nothing from before it.
std::vector<const Node*> lastSumsOfBlocks(const Graph& graph);

} // namespace loupe
