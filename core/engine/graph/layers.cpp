#include "core/engine/graph/layers.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/engine/graph/anchors.h"
#include "core/engine/graph/grid.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/target.h"

#include <algorithm>

namespace loupe {
namespace {

bool liesIn(const std::string& layer, const std::string& module) {
    return (layer + '.').starts_with(module + '.');
}

/// Of the modules that return a node's result, the outermost that the node lies in. One that only passes the
/// value on, as an Identity does, is the last choice.
const Layer* outermostReturning(const Graph& graph, const Node& node) {
    const Layer* found = nullptr;
    for (const Layer& layer : graph.layers) {
        if (layer.output == node.results.front() && (found == nullptr || liesIn(node.layer, layer.name))) {
            found = &layer;
        }
    }
    return found;
}

struct SpatialLayer {
    const Layer* layer;
    Grid grid;
};

/// Those before the last convolution or linear layer, the last first.
std::vector<SpatialLayer> layersBeforeOutput(const Graph& graph) {
    const std::vector<std::size_t> weighted = weightedNodes(graph);
    std::vector<SpatialLayer> layers;
    for (std::size_t place = weighted.empty() ? 0 : weighted.back(); place-- > 0;) {
        const Layer* layer = outermostReturning(graph, graph.nodes[place]);
        if (const auto grid = layer != nullptr ? gridOf(graph, layer->output) : std::nullopt) {
            layers.push_back({layer, *grid});
        }
    }
    return layers;
}

/// The bottleneck, as in Seg-Grad-CAM. Pyramids of pooling are coarser still, and are passed over.
const Layer* bottleneckOf(const Graph& graph) {
    constexpr std::int64_t kWidestStride = 32;
    const std::int64_t fewestRows =
        std::max<std::int64_t>(graph.shapes.at(graph.input())[2] / kWidestStride, 2);
    std::vector<SpatialLayer> layers = layersBeforeOutput(graph);
    std::erase_if(layers, [&](const SpatialLayer& each) { return each.grid.height < fewestRows; });
    const auto coarsest =
        std::ranges::min_element(layers, {}, [](const SpatialLayer& each) { return each.grid.height; });
    return coarsest == layers.end() ? nullptr : coarsest->layer;
}

/// The outermost module that has the last weights, but not the first.
std::string headOf(const Graph& graph) {
    const std::vector<std::size_t> weighted = weightedNodes(graph);
    if (weighted.empty()) {
        return {};
    }
    const std::string& last = graph.nodes[weighted.back()].layer;
    std::size_t end = last.find('.');
    while (end != std::string::npos && liesIn(graph.nodes[weighted.front()].layer, last.substr(0, end))) {
        end = last.find('.', end + 1);
    }
    return last.substr(0, end);
}

/// An exporter may have spelt it out in plain arithmetic.
bool endsLayerNorm(const Node& node, const Layer& layer) {
    static const NameFilter kName(R"((?i)(^|[._])(layer_?norm|norm|ln)[^.]*$)");
    return contains(node.op.operator_name().name, "layer_norm") || kName.matches(layer.name);
}

/// The tokens that a DETR's queries attend to. Below them, self-attention has mixed the objects.
bool isEncoderOutput(const Graph& graph, const SpatialLayer& spatial) {
    const auto& [layer, grid] = spatial;
    const std::int64_t queries = graph.shapes.at(graph.outputs.front().slot)[1];
    const bool isNormed = std::ranges::any_of(graph.layers, [&](const Layer& same) {
        return same.output == spatial.layer->output && endsLayerNorm(*graph.producerOf(same.output), same);
    });
    return grid.layout == Grid::Layout::Tokens && grid.height * grid.width + grid.prefix != queries &&
           isNormed;
}

/// What a YOLO's head reads at the anchor's level: no gradient reaches the other levels' heads. Of a DETR,
/// its encoder's output, or else its last map.
const Layer* layerOfBox(const Graph& graph, std::optional<std::int64_t> anchor) {
    const bool hasObjectness = std::ranges::count(graph.outputs, kObjectness, &NamedSlot::name) > 0;
    const std::vector<AnchorLevel> levels =
        anchorLevels(graph.shapes.at(graph.input()), graph.shapes.at(graph.outputs.front().slot)[1],
                     hasObjectness ? 3 : 1);
    const auto level =
        std::ranges::find_if(levels, [&](const AnchorLevel& each) { return anchor && *anchor < each.end; });
    const std::string head = headOf(graph);
    for (const SpatialLayer& spatial : layersBeforeOutput(graph)) {
        const auto& [layer, grid] = spatial;
        if (levels.empty() && isEncoderOutput(graph, spatial)) {
            return layer;
        }
        const bool isAtLevel =
            level == levels.end() || (grid.height == level->height && grid.width == level->width);
        const bool isMap =
            grid.layout == Grid::Layout::ChannelsFirst && grid.height > 1 &&
            (!levels.empty() || contains(graph.producerOf(layer->output)->op.operator_name().name, "conv"));
        if (isMap && isAtLevel && !liesIn(layer->name, head)) {
            return layer;
        }
    }
    return nullptr;
}

} // namespace

const Layer* findLayerFor(const Target& target, const Graph& graph) {
    if (isOneRow(target.task)) {
        return nullptr;
    }
    return target.task == Task::Segmentation ? bottleneckOf(graph) : layerOfBox(graph, target.step);
}

const Layer* findDefaultLayer(const Graph& graph) {
    const auto lastAttention = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(),
                                            [&](const Node& node) { return isAttention(graph, node); });
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const Layer* layer = outermostReturning(graph, *node);
        const auto grid = layer != nullptr ? gridOf(graph, layer->output) : std::nullopt;
        const std::string& op = node->op.operator_name().name;
        const bool poolsForHead = contains(op, "adaptive_") || contains(op, "avg_pool");
        if (!grid || grid->height * grid->width == 1 || poolsForHead) {
            continue;
        }
        // A class token is all that the head reads, so patches count only up to the last attention.
        if (grid->prefix == 0 || lastAttention == graph.nodes.rend() ||
            (node > lastAttention && endsLayerNorm(*node, *layer))) {
            return layer;
        }
    }
    return nullptr;
}

} // namespace loupe
