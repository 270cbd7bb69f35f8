#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// The usual layer for a CAM: the last with rows and columns, or in a transformer with a class token the norm
/// before the last attention. The graph must have its shapes.
const Layer* findDefaultLayer(const Graph& graph);

struct Target;

/// A CAM's layer for a segmenter or a detector, whose last layer with rows and columns is its output. Null
/// for other tasks, and where none suits.
const Layer* findLayerFor(const Target& target, const Graph& graph);

} // namespace loupe
