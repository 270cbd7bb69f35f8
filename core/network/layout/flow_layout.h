#pragma once

#include "core/network/layout/geometry.h"

#include <optional>

namespace loupe {

/// Boxes and edges to be laid out in ranks, from the top down. An edge leads to a later box.
struct Flow {
    struct Item {
        enum class Pin { None, Top, Bottom };

        double width = 0;
        double height = 0;
        Pin pin = Pin::None;
        double labelEnd = 0; ///< from its left, to the end of what is written under it

        auto operator<=>(const Item&) const = default;
    };

    /// Places on the items are from their left. Edges that leave one place share a trunk.
    struct Edge {
        int from = 0;
        int to = 0;
        double exit = 0;
        std::optional<double> entry; ///< none where any place on its top will do

        auto operator<=>(const Edge&) const = default;
    };

    std::vector<Item> items;
    std::vector<Edge> edges;

    auto operator<=>(const Flow&) const = default;
};

struct FlowLayout {
    std::vector<Area> items;
    std::vector<Route> routes;
    std::vector<bool> skipsRanks; ///< for each edge
    double width = 0;
    double height = 0;
};

/// No two items overlap, and no route crosses one.
FlowLayout layOutFlow(const Flow& flow);

} // namespace loupe
