#pragma once

#include "core/protocol/outline.h"

#include <optional>

namespace loupe {

/// Learnt parameters and multiply-adds.
struct Counts {
    std::int64_t parameters = 0;
    std::int64_t macs = 0;
    bool hasAllMacs = true; ///< otherwise there are at least so many

    Counts& operator+=(const Counts& more);
    bool operator==(const Counts&) const = default;
};

/// An outline's nodes, grouped by the modules that they lie in. A module that is called twice is there twice,
/// so that siblings never depend on each other both ways.
struct LayerTree {
    struct Entry {
        std::string path; ///< of the module
        std::string name; ///< of this call, as in "relu@1"; empty for a node that is no layer of its own
        int parent = -1;
        int node = -1;             ///< -1 for a module
        std::vector<int> children; ///< in an order in which they can run
        std::optional<Slot> output;
        bool hasReturned = false; ///< it is a layer, and not just a list of them
        Counts total;             ///< a weight counts where it is first used
    };

    static constexpr int kRoot = 0;
    std::vector<Entry> entries; ///< each after its parent
};

LayerTree layerTreeOf(const Outline& outline);

/// A row of the table of layers.
struct LayerRow {
    std::string name;
    int depth = 0;
    std::optional<Slot> output;
    Counts own; ///< without the layers in it, so that the rows add up to the model
    Counts total;
};

/// A module comes before its parts.
std::vector<LayerRow> layerRowsOf(const LayerTree& tree);

} // namespace loupe
