#pragma once

#include "core/engine/graph/replay.h"

#include <memory>

namespace loupe {

/// How a method needs a graph changed.
struct Variant {
    Graph (*change)(Graph) = nullptr;
    std::optional<Slot> tap; ///< where gradients stop; otherwise at the input

    Graph of(Graph graph) const;
    bool operator==(const Variant&) const = default;
};

/// A variant of a graph after the passes that pay when it runs many times.
class TunedGraph {
public:
    /// `source` is in float32, and `input` is one that it takes.
    TunedGraph(std::shared_ptr<const Graph> source, at::ScalarType type, Variant variant,
               const at::Tensor& input);

    bool isOf(const std::shared_ptr<const Graph>& source, at::ScalarType type, const Variant& variant) const {
        return source == m_source && type == m_type && variant == m_variant;
    }
    bool isTapped() const { return m_variant.tap.has_value(); }
    const Graph& graph() const { return m_graph; }

    /// For `count` inputs: batches fit the processor's cache, or the GPU's free memory.
    std::int64_t batchSizeFor(std::int64_t count) const;
    /// For work on one input. Null where replaying cannot be had.
    Replay* replay(bool goesBackward) const;

private:
    std::shared_ptr<const Graph> m_source;
    at::ScalarType m_type;
    Variant m_variant;
    Graph m_graph;
    bool m_isOnCuda;
    bool m_takesBatches = true;
    bool m_canReplay = false;
    std::int64_t m_bytesForInput = 1; ///< of all the values that it makes, which a backward pass keeps
    mutable Replay m_forward;
    mutable Replay m_backward;
};

} // namespace loupe
