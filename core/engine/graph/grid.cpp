#include "core/engine/graph/grid.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace loupe {
namespace {

constexpr std::int64_t kMostPrefixTokens = 8;
constexpr std::int64_t kWidestPatch = 64;

bool isSoftmax(const Node& node) {
    return node.calls("aten::softmax") || node.calls("aten::_softmax") || node.calls("aten::_safe_softmax");
}

/// Queries, keys and attention weights have four axes too: batch, head, token and one more.
bool isByHead(const Graph& graph, const Shape& shape) {
    return shape.size() == 4 && std::ranges::any_of(graph.nodes, [&](const Node& node) {
               return isAttention(graph, node) && std::equal(shape.begin(), shape.end() - 1,
                                                             graph.shapes.at(node.results.front()).begin(),
                                                             graph.shapes.at(node.results.front()).end() - 1);
           });
}

/// ConvNeXt and Swin permute their channels to the end. Then the two middle axes have the picture's
/// proportions.
bool hasChannelsLast(const Graph& graph, const Shape& shape, const Node& producer) {
    const Shape& input = graph.shapes.at(graph.input());
    const auto distortion = [&](std::int64_t height, std::int64_t width) {
        return std::abs(
            std::log(static_cast<double>(height * input[3]) / static_cast<double>(width * input[2])));
    };
    const bool followsPermutation = std::any_of(graph.nodes.data(), &producer + 1, [](const Node& node) {
        return node.calls("aten::permute") || node.calls("aten::transpose") || node.calls("aten::movedim");
    });
    if (!followsPermutation || contains(producer.op.operator_name().name, "conv")) {
        return false;
    }
    const double gain = distortion(shape[2], shape[3]) - distortion(shape[1], shape[2]);
    return gain > 0 || (gain == 0 && (producer.calls("aten::linear") || producer.calls("aten::layer_norm")));
}

} // namespace

at::Tensor Grid::toMaps(const at::Tensor& value) const {
    if (layout == Layout::ChannelsFirst) {
        return value;
    }
    return value.reshape({-1, channels}).slice(0, prefix).t().reshape({1, channels, height, width});
}

std::optional<Grid> tokenGrid(const Graph& graph, std::int64_t tokens) {
    std::optional<Grid> best;
    const auto consider = [&](std::int64_t height, std::int64_t width) {
        const std::int64_t prefix = tokens - height * width;
        if (prefix >= 0 && prefix <= kMostPrefixTokens && prefix < height * width &&
            (!best || prefix < best->prefix)) {
            best = {Grid::Layout::Tokens, 0, height, width, prefix};
        }
    };
    // Tokens mostly come from a convolution's output, which later stages may halve.
    for (const Node& node : graph.nodes) {
        const Shape& shape = graph.shapes.at(node.results.front());
        for (int halvings = 0;
             halvings < 5 && shape.size() == 4 && contains(node.op.operator_name().name, "conv");
             ++halvings) {
            consider((shape[2] + (1 << halvings) - 1) >> halvings,
                     (shape[3] + (1 << halvings) - 1) >> halvings);
        }
    }
    const Shape& input = graph.shapes.at(graph.input());
    for (std::int64_t patch = 1; patch <= kWidestPatch && !best; ++patch) {
        if (input[2] % patch == 0 && input[3] % patch == 0) {
            consider(input[2] / patch, input[3] / patch);
        }
    }
    return best;
}

std::optional<Grid> gridOf(const Graph& graph, Slot value) {
    const Shape& shape = graph.shapes.at(value);
    const Node* producer = graph.producerOf(value);
    if (isByHead(graph, shape) || (producer != nullptr && isAttention(graph, *producer))) {
        return std::nullopt;
    }
    if (shape.size() == 4 && shape[0] == 1) {
        return producer != nullptr && hasChannelsLast(graph, shape, *producer)
                   ? Grid{Grid::Layout::ChannelsLast, shape[3], shape[1], shape[2]}
                   : Grid{Grid::Layout::ChannelsFirst, shape[1], shape[2], shape[3]};
    }
    std::optional<Grid> grid;
    if (shape.size() == 3 && (shape[0] == 1 || shape[1] == 1)) {
        grid = tokenGrid(graph, shape[0] * shape[1]);
    }
    if (grid) {
        grid->channels = shape[2];
    }
    return grid;
}

bool isAttention(const Graph& graph, const Node& node) {
    if (node.calls("aten::scaled_dot_product_attention")) {
        return true;
    }
    if (!isSoftmax(node)) {
        return false;
    }
    const Shape& shape = graph.shapes.at(node.results.front());
    return shape.size() >= 3 && shape.back() == shape[shape.size() - 2];
}

std::vector<const Node*> attentionNodes(const Graph& graph) {
    std::vector<const Node*> nodes;
    for (const Node& node : graph.nodes) {
        if (isAttention(graph, node)) {
            nodes.push_back(&node);
        }
    }
    return nodes;
}

const Node* firstAttentionOffGrid(const Graph& graph) {
    std::int64_t tokens = 0;
    for (const Node* node : attentionNodes(graph)) {
        const Shape& result = graph.shapes.at(node->results.front());
        const std::int64_t queries = result[result.size() - 2];
        const auto* keys = isSoftmax(*node) ? &node->results.front() : std::get_if<Slot>(&node->arguments[1]);
        tokens = tokens == 0 ? queries : tokens;
        if (keys == nullptr || graph.shapes.at(*keys).end()[-2] != tokens || queries != tokens ||
            (result.size() > 3 && result[0] > 1) || !tokenGrid(graph, tokens)) {
            return node;
        }
    }
    return nullptr;
}

} // namespace loupe
