#pragma once

#include "core/engine/graph/graph.h"

#include <optional>

namespace loupe {

/// How a value lies over the picture.
struct Grid {
    enum class Layout { ChannelsFirst, ChannelsLast, Tokens };

    Layout layout = Layout::ChannelsFirst;
    std::int64_t channels = 0;
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t prefix = 0; ///< class, distillation and register tokens, which have no place

    /// To [1, channels, height, width].
    at::Tensor toMaps(const at::Tensor& value) const;
};

/// None for a value without rows and columns.
std::optional<Grid> gridOf(const Graph& graph, Slot value);

/// The grid that a sequence of this many tokens lies on.
std::optional<Grid> tokenGrid(const Graph& graph, std::int64_t tokens);

/// Whether the node attends: by scaled_dot_product_attention, or as a softmax over a square of tokens.
bool isAttention(const Graph& graph, const Node& node);

std::vector<const Node*> attentionNodes(const Graph& graph);

/// The first that attends in windows, or between other tokens than the first block's grid. Null if none does.
const Node* firstAttentionOffGrid(const Graph& graph);

} // namespace loupe
