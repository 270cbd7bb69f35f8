#pragma once

#include <vector>

namespace loupe {

/// A graph whose links join neighbouring ranks only. An edge that skips ranks has a waypoint in each.
struct RankedGraph {
    struct Vertex {
        int rank = 0;
        double width = 0; ///< with its label
        bool isWaypoint = false;
        int depthBelow = 0;  ///< the longest path from it, which tells the main one
        std::vector<int> up; ///< links
        std::vector<int> down;
        int place = 0; ///< within its rank
        double left = 0;
    };

    struct Link {
        int upper = 0;
        int lower = 0;
        double upperOffset = 0;
        double lowerOffset = 0;
    };

    std::vector<Vertex> vertices;
    std::vector<Link> links;
    std::vector<std::vector<int>> ranks; ///< their vertices from left to right

    void link(const Link& added);
};

/// Reorders each rank so that few links cross.
void untangle(RankedGraph& graph);

/// Sets each vertex's left, from 0 on, so that long edges and the main path run straight.
void spreadOut(RankedGraph& graph);

} // namespace loupe
