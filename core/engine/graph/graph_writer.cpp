#include "core/engine/graph/graph_writer.h"

namespace loupe {

Slot GraphWriter::input(const std::string& name, const Shape& empty) {
    const Slot slot = m_graph.addInput(name);
    if (!empty.empty()) {
        m_graph.shapes[slot] = empty;
    }
    return slot;
}

Slot GraphWriter::call(const std::string& layer, const std::string& op, std::vector<Argument> arguments) {
    return m_graph.nodes.emplace_back(makeNode(m_graph, op, std::move(arguments), layer)).results.front();
}

Slot GraphWriter::concatenate(const std::string& layer, Slot first, Slot second, std::int64_t axis) {
    const SlotList both{c10::List<at::Tensor>({at::Tensor(), at::Tensor()}), {{0, first}, {1, second}}};
    return call(layer, "aten::cat", {both, axis});
}

Slot GraphWriter::named(const std::string& name, Slot value, const std::string& alias) {
    // A module may go on after a part that has its name, as timm's norms do with their activation.
    std::erase_if(m_graph.layers, [&](const Layer& layer) { return layer.name == name; });
    m_graph.layers.push_back({name, value, alias});
    return value;
}

void GraphWriter::output(const std::string& name, Slot value) {
    m_graph.outputs.push_back({name, value});
}

} // namespace loupe
