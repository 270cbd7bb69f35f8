#pragma once

#include "core/model/graph.h"

namespace loupe {

/// By its name, or by the end of its name where only one layer ends so. A prefix such as "module." may
/// stand before it. Throws, with the nearest names, if there is none.
const Layer& findLayer(const Graph& graph, std::string_view name);

/// The last spatial value before global pooling, under its outermost name: the usual layer for a CAM.
const Layer& defaultLayer(const Graph& graph);

} // namespace loupe
