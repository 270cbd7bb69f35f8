#include "core/model/graph.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {

Node makeNode(Graph& graph, const std::string& op, std::vector<Argument> arguments, std::string layer) {
    const auto parts = split(op, ".");
    const auto handle = c10::Dispatcher::singleton().findSchema(
        {std::string(parts[0]), parts.size() > 1 ? std::string(parts[1]) : ""});
    // A graph may only compute: it must not change its arguments or reach outside its tensors.
    if (!handle || handle->schema().is_mutable() || parts[0] == "aten::from_file" ||
        parts[0] == "aten::_print") {
        throw Error(
            fmt::format("the layer {} uses the unsupported operator {}", inQuotes(layer), inQuotes(op)));
    }
    const auto& parameters = handle->schema().arguments();
    for (std::size_t position = arguments.size(); position < parameters.size(); ++position) {
        arguments.emplace_back(parameters[position].default_value().value());
    }
    std::vector<Slot> results(handle->schema().returns().size());
    std::ranges::generate(results, [&] { return graph.newSlot(); });
    return {*handle, std::move(arguments), std::move(results), std::move(layer)};
}

Slot insertAfter(Graph& graph, Slot value, const std::string& op) {
    const auto producer = std::ranges::find_if(
        graph.nodes, [&](const Node& node) { return std::ranges::count(node.results, value) > 0; });
    Node inserted = makeNode(graph, op, {value}, producer->layer);
    const Slot result = inserted.results.front();
    for (Node& node : graph.nodes) {
        for (Argument& argument : node.arguments) {
            if (const auto* slot = std::get_if<Slot>(&argument); slot != nullptr && *slot == value) {
                argument = result;
            }
        }
    }
    std::ranges::replace(graph.outputs, value, result);
    graph.nodes.insert(producer + 1, std::move(inserted));
    return result;
}

} // namespace loupe
