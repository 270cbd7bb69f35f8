#pragma once

#include "core/model/graph.h"

#include <memory>
#include <mutex>

namespace loupe {

/// A graph after the passes that pay when it runs many times.
struct TunedGraph {
    std::shared_ptr<const Graph> source;
    at::ScalarType type;
    Graph graph;
    std::int64_t batchSize;
};

/// A forward pass that recorded its gradients from one value on.
struct TappedPass {
    std::shared_ptr<const Graph> source;
    at::ScalarType type{};
    Slot value{};
    at::Tensor input;
    std::vector<at::Tensor> outputs;
};

/// What a model keeps from one map for the next.
struct KeptWork {
    std::mutex tuning;
    std::shared_ptr<const TunedGraph> tuned;
    std::mutex tapping;
    TappedPass tapped;
};

} // namespace loupe
