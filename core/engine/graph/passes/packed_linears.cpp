#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"

#include <torch/library.h>

namespace loupe {
namespace {

struct PackedLinear : torch::CustomClassHolder {
    /// The weights are [out, in], with any strides.
    PackedLinear(const at::Tensor& weights, const at::Tensor& ownBias)
        : matrix(weights.const_data_ptr<float>(), weights.size(1), weights.size(0), weights.stride(1),
                 weights.stride(0), 1),
          bias(ownBias.defined() ? ownBias.contiguous() : ownBias) {}

    PackedMatrix matrix;
    at::Tensor bias;
};

void callPackedLinear(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
    const auto& layer = static_cast<const PackedLinear&>(*(*stack)[1].toCapsule());
    *stack = {packedLinear((*stack)[0].toTensor(), layer.matrix, layer.bias)};
}

} // namespace

TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("packed_linear(Tensor input, Capsule layer) -> Tensor",
                torch::CppFunction::makeFromBoxedFunction<callPackedLinear>());
}

Graph withPackedLinears(Graph graph, const Progress& progress) {
    const c10::OperatorHandle packed = findOperator("loupe::packed_linear").value();
    for (Node& node : graph.nodes) {
        const c10::IValue* weights = node.calls("aten::linear") ? constantNamed(node, "weight") : nullptr;
        const c10::IValue* bias = weights != nullptr ? constantNamed(node, "bias") : nullptr;
        if (bias != nullptr && weights->toTensor().is_cpu()) {
            progress.throwIfCancelled();
            const auto layer = c10::make_intrusive<PackedLinear>(
                weights->toTensor(), bias->isTensor() ? bias->toTensor() : at::Tensor());
            node = {
                packed, {node.arguments.front(), c10::IValue::make_capsule(layer)}, node.results, node.layer};
        }
    }
    return graph;
}

} // namespace loupe
