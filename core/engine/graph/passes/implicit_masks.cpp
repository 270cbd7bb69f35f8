#include "core/engine/graph/passes/passes.h"

namespace loupe {

Graph withImplicitMasks(Graph graph, std::int64_t steps) {
    constexpr std::size_t kWindow = 2;
    constexpr std::size_t kMask = 3;
    constexpr std::size_t kIsCausal = 5;
    std::map<Slot, bool> isCausal;
    for (Node& node : graph.nodes) {
        if (node.calls("loupe::padding_bias")) {
            isCausal[node.results.front()] = false;
        } else if (node.calls("loupe::causal_bias")) {
            const std::int64_t window = std::get<c10::IValue>(node.arguments[kWindow]).toInt();
            if (window == 0 || window >= steps) {
                isCausal[node.results.front()] = true;
            }
        } else if (node.calls("aten::scaled_dot_product_attention")) {
            if (const auto bias = isCausal.find(std::get<Slot>(node.arguments[kMask]));
                bias != isCausal.end()) {
                node.arguments[kMask] = c10::IValue();
                node.arguments[kIsCausal] = bias->second;
            }
        }
    }
    return withoutDeadNodes(std::move(graph));
}

} // namespace loupe
