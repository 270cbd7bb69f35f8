#include "core/engine/graph/passes/passes.h"

#include <set>

namespace loupe {

Graph withoutCuttingDetach(Graph graph) {
    std::set<Slot> haveGradient{graph.input()};
    for (const Node& node : graph.nodes) {
        if (readsAny(node, haveGradient) && !node.calls("aten::detach")) {
            haveGradient.insert(node.results.begin(), node.results.end());
        }
    }
    if (haveGradient.contains(graph.outputs.front().slot)) {
        return graph;
    }
    for (Node& node : graph.nodes) {
        if (node.calls("aten::detach")) {
            node.op = findOperator("aten::alias").value();
        }
    }
    return graph;
}

} // namespace loupe
