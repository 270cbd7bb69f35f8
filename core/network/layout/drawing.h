#pragma once

#include "core/network/captions.h"
#include "core/network/folding.h"
#include "core/network/layout/geometry.h"

namespace loupe {

/// Where everything is, in pixels at a zoom of 1.
struct Drawing {
    /// Of an open group, above its parts.
    static constexpr double kHeaderHeight = 24;

    struct Box {
        int part = 0;
        Area area;
        bool isOpen = false;
        int depth = 0;
        Caption caption;
        std::string badge;    ///< "× 12"
        std::string shape;    ///< written beside the edge that leaves it
        double titleRoom = 0; ///< of an open group, before an edge enters
        double scale = 1;     ///< of its text, where a map has little room
    };

    /// Joins two boxes that are closed.
    struct Wire {
        int from = 0;
        int to = 0;
        Route route;
        bool isShortcut = false; ///< it passes layers by, as a residual or a skip connection does
    };

    std::vector<Box> boxes; ///< a group comes before those in it
    std::vector<Wire> wires;
    std::vector<int> boxOfPart; ///< the box that stands for each part; -1 for the root
    double width = 0;
    double height = 0;
};

/// A graph in ranks, or for weights alone a map in which a module's area is its share of them.
Drawing drawNetwork(const Network& network, const Folding& folding);

/// A box without its place.
Drawing::Box boxFor(const Network& network, const Folding& folding, int part);
Drawing drawGraph(const Network& network, const Folding& folding);
Drawing drawMap(const Network& network, const Folding& folding);

/// The innermost box there, or -1.
int boxAt(const Drawing& drawing, const Spot& spot);

} // namespace loupe
