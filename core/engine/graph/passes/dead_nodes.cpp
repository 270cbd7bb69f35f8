#include "core/engine/graph/passes/passes.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace loupe {

Graph withoutDeadNodes(Graph graph) {
    const std::vector<Slot> outputs = graph.outputSlots();
    std::set<Slot> needed(outputs.begin(), outputs.end());
    std::vector<Node> kept;
    for (Node& node : graph.nodes | std::views::reverse) {
        if (std::ranges::any_of(node.results, [&](Slot slot) { return needed.contains(slot); })) {
            forEachInput(node, [&](Slot slot) { needed.insert(slot); });
            kept.push_back(std::move(node));
        }
    }
    graph.nodes.assign(kept.rbegin(), kept.rend());
    std::erase_if(graph.layers, [&](const Layer& layer) { return !needed.contains(layer.output); });
    return graph;
}

} // namespace loupe
