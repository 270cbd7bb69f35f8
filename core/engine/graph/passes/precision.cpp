#include "core/engine/graph/passes/passes.h"

namespace loupe {
namespace {

c10::IValue castTo(const c10::IValue& value, at::ScalarType type) {
    if (value.isTensorList()) {
        c10::List<at::Tensor> list;
        for (const c10::IValue& item : value.toListRef()) {
            list.push_back(castTo(item, type).toTensor());
        }
        return list;
    }
    const bool isFloats = value.isTensor() && value.toTensor().defined() && value.toTensor().dim() > 0 &&
                          value.toTensor().is_floating_point();
    return isFloats ? value.toTensor().to(type) : value;
}

} // namespace

Graph withPrecision(Graph graph, at::ScalarType type) {
    for (Node& node : graph.nodes) {
        for (auto parameter = node.op.schema().arguments().begin(); Argument & argument : node.arguments) {
            const bool isType = (parameter++)->name() == "dtype";
            if (auto* constant = std::get_if<c10::IValue>(&argument)) {
                *constant = isType && constant->isInt() && constant->toScalarType() == at::kFloat
                                ? type
                                : castTo(*constant, type);
            } else if (auto* list = std::get_if<SlotList>(&argument)) {
                list->constants = castTo(list->constants, type);
            }
        }
    }
    return graph;
}

} // namespace loupe
