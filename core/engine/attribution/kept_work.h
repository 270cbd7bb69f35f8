#pragma once

#include "core/engine/attribution/tuned_graph.h"
#include "core/engine/graph/grid.h"

#include <deque>
#include <memory>
#include <mutex>

namespace loupe {

/// What follows from a graph alone. On a GPU, working it out would take longer than a map.
struct GraphFacts {
    std::shared_ptr<const Graph> source; ///< in float32
    at::ScalarType type;
    std::shared_ptr<const Graph> graph;               ///< in `type`
    std::vector<std::pair<const Layer*, Grid>> grids; ///< of the layers that have rows and columns
    const Layer* defaultLayer = nullptr;
};

/// A forward pass that recorded its gradients from one value on.
struct TappedPass {
    std::shared_ptr<const Graph> graph;
    Variant variant;
    at::Tensor input;
    std::vector<at::Tensor> outputs;
};

/// What a model keeps from one map for the next.
struct KeptWork {
    std::mutex surveying;
    std::shared_ptr<const GraphFacts> facts;
    std::mutex tuning;
    std::deque<std::shared_ptr<const TunedGraph>> tuned; ///< the newest first
    std::mutex tapping;
    TappedPass tapped;
};

} // namespace loupe
