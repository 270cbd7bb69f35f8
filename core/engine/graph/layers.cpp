#include "core/engine/graph/layers.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/engine/graph/grid.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// Of the modules that return a node's result, the outermost that the node lies in. One that only passes the
/// value on, as an Identity does, is the last choice.
const Layer* outermostReturning(const Graph& graph, const Node& node) {
    const Layer* found = nullptr;
    for (const Layer& layer : graph.layers) {
        if (layer.output == node.results.front() &&
            (found == nullptr || (node.layer + '.').starts_with(layer.name + '.'))) {
            found = &layer;
        }
    }
    return found;
}

} // namespace

const Layer* findDefaultLayer(const Graph& graph) {
    const auto lastAttention = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(),
                                            [&](const Node& node) { return isAttention(graph, node); });
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const Layer* layer = outermostReturning(graph, *node);
        const auto grid = layer != nullptr ? gridOf(graph, layer->output) : std::nullopt;
        if (!grid || grid->height * grid->width == 1 ||
            contains(node->op.operator_name().name, "adaptive_")) {
            continue;
        }
        // A class token is all that the head reads, so patches count only up to the last attention.
        if (grid->prefix == 0 || lastAttention == graph.nodes.rend() ||
            (node > lastAttention && contains(node->op.operator_name().name, "layer_norm"))) {
            return layer;
        }
    }
    return nullptr;
}

const Layer& defaultLayer(const Graph& graph) {
    const Layer* layer = findDefaultLayer(graph);
    if (layer == nullptr) {
        throw Error("the model has no layer with rows and columns for a CAM to map",
                    "Choose a method that works at the input, such as gradient.");
    }
    return *layer;
}

} // namespace loupe
