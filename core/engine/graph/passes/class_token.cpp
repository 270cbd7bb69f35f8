#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"

#include <array>
#include <ranges>
#include <set>
#include <utility>

namespace loupe {
namespace {

bool isSequence(const Graph& graph, Slot slot) {
    return graph.shapes.contains(slot) && graph.shapes.at(slot).size() == 3;
}

bool selectsFirstToken(const Graph& graph, const Node& node) {
    const auto equals = [&](const char* name, std::int64_t wanted) {
        const c10::IValue* value = constantNamed(node, name);
        return value != nullptr && value->isInt() && value->toInt() == wanted;
    };
    return node.calls("aten::select") && equals("dim", 1) && equals("index", 0) &&
           isSequence(graph, std::get<Slot>(node.arguments[0]));
}

/// Each token's result depends on that token alone, and on no constant that varies along the sequence.
bool isPerToken(const Graph& graph, const Node& node) {
    constexpr auto kNames =
        std::to_array<std::string_view>({"aten::linear", "aten::layer_norm", "aten::gelu", "aten::relu",
                                         "aten::silu", "aten::add", "aten::mul"});
    bool holds =
        std::ranges::count(kNames, node.op.operator_name().name) > 0 && isSequence(graph, node.results[0]);
    for (const Argument& argument : node.arguments) {
        if (const auto* slot = std::get_if<Slot>(&argument)) {
            holds = holds && isSequence(graph, *slot) &&
                    graph.shapes.at(*slot)[1] == graph.shapes.at(node.results[0])[1];
        } else if (const auto* constant = std::get_if<c10::IValue>(&argument)) {
            const bool spansTokens = constant->isIntList()
                                         ? constant->toIntVector().size() > 1
                                         : constant->isTensor() && constant->toTensor().defined() &&
                                               constant->toTensor().dim() > 1 &&
                                               constant->toTensor().size(-2) > 1;
            holds = holds && (!spansTokens || node.calls("aten::linear"));
        }
    }
    return holds;
}

/// The results of per-token nodes of which nothing but the first token is ever read.
std::set<Slot> valuesReadAtFirstToken(const Graph& graph) {
    const std::vector<Slot> outputs = graph.outputSlots();
    std::set<Slot> readWhole(outputs.begin(), outputs.end());
    std::set<Slot> found;
    for (const Node& node : graph.nodes | std::views::reverse) {
        if (!readWhole.contains(node.results[0]) && isPerToken(graph, node)) {
            found.insert(node.results[0]);
        } else if (!selectsFirstToken(graph, node)) {
            forEachInput(node, [&](Slot slot) { readWhole.insert(slot); });
        }
    }
    return found;
}

} // namespace

Graph withClassTokenAlone(Graph graph) {
    const std::set<Slot> narrowed = valuesReadAtFirstToken(graph);
    for (Node& node : std::exchange(graph.nodes, {})) {
        if (narrowed.contains(node.results[0])) {
            forEachInput(node, [&](Slot& slot) {
                if (!narrowed.contains(slot)) {
                    const Shape whole = graph.shapes.at(slot);
                    slot =
                        graph.nodes.emplace_back(makeNode(graph, "aten::narrow", {slot, 1, 0, 1}, node.layer))
                            .results[0];
                    graph.shapes[slot] = {whole[0], 1, whole[2]};
                }
            });
            graph.shapes.at(node.results[0])[1] = 1;
        }
        graph.nodes.push_back(std::move(node));
    }
    graph.layers.clear();
    return graph;
}

} // namespace loupe
