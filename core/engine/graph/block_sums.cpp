#include "core/engine/graph/block_sums.h"

#include "core/engine/graph/grid.h"

#include <set>

namespace loupe {
namespace {

bool isSumOfTokens(const Graph& graph, const Node& node, std::int64_t tokens) {
    const Shape& shape = graph.shapes.at(node.results.front());
    const auto isTerm = [&](const Argument& argument) {
        const auto* slot = std::get_if<Slot>(&argument);
        return slot != nullptr && graph.shapes.at(*slot) == shape;
    };
    return node.calls("aten::add") && shape.size() == 3 && shape[0] * shape[1] == tokens &&
           isTerm(node.arguments[0]) && isTerm(node.arguments[1]);
}

bool isAllThatLaterNodesRead(const Graph& graph, const Node& node) {
    std::set<Slot> known{node.results.front()};
    bool isAll = true;
    for (const Node& later : std::span(&node + 1, graph.nodes.data() + graph.nodes.size())) {
        forEachInput(later, [&](Slot slot) { isAll = isAll && known.contains(slot); });
        known.insert(later.results.begin(), later.results.end());
    }
    return isAll;
}

} // namespace

std::vector<const Node*> lastSumsOfBlocks(const Graph& graph) {
    std::vector<const Node*> sums;
    std::int64_t tokens = 0;
    for (const Node& node : graph.nodes) {
        if (isAttention(graph, node)) {
            tokens = graph.shapes.at(node.results.front()).end()[-2];
            sums.push_back(nullptr);
        } else if (!sums.empty() && isSumOfTokens(graph, node, tokens)) {
            sums.back() = &node;
        }
    }
    const auto isLikeLast = [&](const Node* sum) {
        return sum != nullptr &&
               graph.shapes.at(sum->results.front()) == graph.shapes.at(sums.back()->results.front());
    };
    if (sums.empty() || sums.back() == nullptr || !std::ranges::all_of(sums, isLikeLast) ||
        !isAllThatLaterNodesRead(graph, *sums.back())) {
        return {};
    }
    return sums;
}

} // namespace loupe
