#include "core/engine/graph/whole_graphs.h"

#include "core/engine/graph/tensors.h"
#include "core/network/example_inputs.h"

namespace loupe {
namespace {

at::Tensor madeUpTensor(ExampleInput wanted, at::ScalarType type, at::Device device) {
    if (at::isFloatingType(type)) {
        wanted.idCount.reset();
    }
    return toTensor(madeUp(wanted)).to(device, type);
}

/// None for any other call.
std::optional<std::int64_t> rowsLookedUp(const Node& node) {
    const auto* table = std::get_if<c10::IValue>(&node.arguments.front());
    if (table == nullptr || !table->isTensor() || table->toTensor().dim() == 0) {
        return std::nullopt;
    }
    if (node.calls("aten::index_select")) {
        return table->toTensor().size(std::get<c10::IValue>(node.arguments[1]).toInt());
    }
    const bool isTable =
        node.calls("aten::embedding") || node.calls("aten::embedding_bag") || node.calls("aten::index");
    return isTable ? std::optional(table->toTensor().size(0)) : std::nullopt;
}

} // namespace

void addExample(ExampleTensors& examples, const std::string& name, const Shape& shape, at::ScalarType type,
                at::Device device) {
    examples.emplace_back(name, madeUpTensor({name, shape, examples.size(), 1}, type, device));
}

std::vector<std::int64_t> idCountsOf(const Graph& graph) {
    std::vector<std::int64_t> counts;
    for (const NamedSlot& input : graph.inputs) {
        std::optional<std::int64_t> fewest;
        std::set<Slot> reached{input.slot};
        for (const Node& node : graph.nodes) {
            if (!graph.inputTypes.contains(input.slot) || !readsAny(node, reached)) {
                continue;
            }
            if (const std::optional<std::int64_t> rows = rowsLookedUp(node)) {
                fewest = std::min(fewest.value_or(*rows), *rows);
            } else if (!node.op.operator_name().name.starts_with("loupe::") &&
                       !node.calls("aten::ne")) { // these give positions
                reached.insert(node.results.begin(), node.results.end());
            }
        }
        counts.push_back(fewest.value_or(1));
    }
    return counts;
}

std::map<Slot, at::Tensor> madeUpInputs(const Graph& graph, const std::vector<std::int64_t>& idCounts,
                                        at::Device device) {
    std::map<Slot, at::Tensor> inputs;
    for (std::size_t place = 0; place < graph.inputs.size(); ++place) {
        const auto& [name, slot] = graph.inputs[place];
        inputs[slot] =
            madeUpTensor({name, graph.shapes.at(slot), place, place < idCounts.size() ? idCounts[place] : 1},
                         graph.inputTypes.contains(slot) ? graph.inputTypes.at(slot) : at::kFloat, device);
    }
    return inputs;
}

} // namespace loupe
