#include "core/engine/importers/graph_ends.h"

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr auto kRearrangements = std::to_array<std::string_view>(
    {"aten::view", "aten::reshape", "aten::flatten", "aten::squeeze", "aten::unsqueeze", "aten::clone",
     "aten::alias", "aten::to", "aten::log", "aten::exp"});

constexpr auto kSquashings =
    std::to_array<std::string_view>({"aten::softmax", "aten::_softmax", "aten::log_softmax",
                                     "aten::_log_softmax", "aten::sigmoid", "aten::log_sigmoid"});

} // namespace

Slot appendCall(Graph& graph, const std::string& op, std::vector<Argument> arguments, Shape shape) {
    const Slot result =
        graph.nodes.emplace_back(makeNode(graph, op, std::move(arguments), kTopLevel)).results.front();
    graph.shapes[result] = std::move(shape);
    return result;
}

Unsquashed beforeSquashing(const Graph& graph, Slot value) {
    for (const Node* node = graph.producerOf(value); node != nullptr;) {
        const std::string& name = node->op.operator_name().name;
        const auto* input = std::get_if<Slot>(&node->arguments.front());
        if (input != nullptr && std::ranges::count(kSquashings, name) > 0) {
            return {*input, name.substr(name.find_first_not_of('_', name.rfind(':') + 1))};
        }
        node = input != nullptr && std::ranges::count(kRearrangements, name) > 0 ? graph.producerOf(*input)
                                                                                 : nullptr;
    }
    return {value, ""};
}

} // namespace loupe
