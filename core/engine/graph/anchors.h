#pragma once

#include "core/engine/graph/graph.h"

#include <vector>

namespace loupe {

/// One of the grids that a YOLO model proposes boxes on.
struct AnchorLevel {
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t end = 0; ///< the place after its last proposal
};

/// The usual grids that give so many proposals for an input of this shape, the finest first. Empty if none
/// do.
std::vector<AnchorLevel> anchorLevels(const Shape& input, std::int64_t proposals, std::int64_t inEachCell);

/// As RT-DETR does, so that a row of its outputs is another box for each picture.
bool ranksItsQueries(const Graph& graph);

} // namespace loupe
