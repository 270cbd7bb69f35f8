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

const Layer& findLayer(const Graph& graph, std::string_view name) {
    const auto matching = [&](const auto& matches) {
        std::vector<const Layer*> found;
        for (const Layer& layer : graph.layers) {
            if (matches(layer.name) || (!layer.alias.empty() && matches(layer.alias))) {
                found.push_back(&layer);
            }
        }
        return found;
    };
    // Leading parts without an index are wrappers. One with an index is a part of the network.
    for (std::string_view rest = name; !rest.empty();) {
        const auto exact = matching([&](const std::string& known) { return known == rest; });
        if (!exact.empty()) {
            return *exact.front();
        }
        const std::string_view wrapper = rest.substr(0, rest.find('.'));
        if (wrapper == rest || wrapper.find_first_of("0123456789") != std::string_view::npos ||
            !matching([&](const std::string& known) { return split(known, ".")[0] == wrapper; }).empty()) {
            break;
        }
        rest.remove_prefix(wrapper.size() + 1);
    }
    const auto ending =
        matching([&](const std::string& known) { return known.ends_with(fmt::format(".{}", name)); });
    if (ending.size() == 1) {
        return *ending.front();
    }
    std::vector<std::string> names;
    std::ranges::transform(graph.layers, std::back_inserter(names), &Layer::name);
    throw Error(fmt::format("the model has no layer named {}", inQuotes(name)), suggestNearest(name, names));
}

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
