#include "core/engine/graph/graph.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace loupe {

std::vector<Slot> Graph::outputSlots() const {
    std::vector<Slot> list;
    std::ranges::transform(outputs, std::back_inserter(list), &NamedSlot::slot);
    return list;
}

std::size_t Graph::placeOfOutput(std::string_view name) const {
    const auto found = std::ranges::find(outputs, name, &NamedSlot::name);
    if (found == outputs.end()) {
        throw Error("the model has no output named " + inQuotes(name));
    }
    return found - outputs.begin();
}

const Node* Graph::producerOf(Slot slot) const {
    const auto found = std::ranges::find_if(
        nodes, [&](const Node& node) { return std::ranges::count(node.results, slot) > 0; });
    return found == nodes.end() ? nullptr : &*found;
}

std::optional<c10::OperatorHandle> findOperator(std::string_view name) {
    const auto parts = split(name, ".");
    return c10::Dispatcher::singleton().findSchema(
        {std::string(parts[0]), parts.size() > 1 && parts[1] != "default" ? std::string(parts[1]) : ""});
}

Node makeNode(Graph& graph, const std::string& op, std::vector<Argument> arguments, std::string layer) {
    const c10::OperatorHandle handle = findOperator(op).value();
    const auto& parameters = handle.schema().arguments();
    for (std::size_t position = arguments.size(); position < parameters.size(); ++position) {
        arguments.emplace_back(parameters[position].default_value().value());
    }
    std::vector<Slot> results(handle.schema().returns().size());
    std::ranges::generate(results, [&] { return graph.newSlot(); });
    return {handle, std::move(arguments), std::move(results), std::move(layer)};
}

Slot insertAfter(Graph& graph, Slot value, const std::string& op, std::vector<Argument> others) {
    others.insert(others.begin(), value);
    const Node* producer = graph.producerOf(value);
    Node inserted = makeNode(graph, op, std::move(others), producer != nullptr ? producer->layer : "");
    const Slot result = inserted.results.front();
    if (graph.shapes.contains(value)) {
        graph.shapes[result] = graph.shapes.at(value);
    }
    for (Node& node : graph.nodes) {
        forEachInput(node, [&](Slot& slot) { slot = slot == value ? result : slot; });
    }
    for (NamedSlot& output : graph.outputs) {
        if (output.slot == value) {
            output.slot = result;
        }
    }
    graph.nodes.insert(graph.nodes.begin() + (producer != nullptr ? producer + 1 - graph.nodes.data() : 0),
                       std::move(inserted));
    return result;
}

bool readsAny(const Node& node, const std::set<Slot>& slots) {
    bool reads = false;
    forEachInput(node, [&](Slot slot) { reads = reads || slots.contains(slot); });
    return reads;
}

} // namespace loupe
