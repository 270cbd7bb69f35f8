#include "core/engine/graph/passes/convolutions.h"

#include <array>

namespace loupe {

const c10::IValue* constantNamed(const Node& node, std::string_view name) {
    const std::optional<int> place = node.op.schema().argumentIndexWithName(name);
    return place ? std::get_if<c10::IValue>(&node.arguments.at(*place)) : nullptr;
}

Cell pairNamed(const Node& node, std::string_view name, Cell usual) {
    const c10::IValue* value = constantNamed(node, name);
    const Shape numbers = value == nullptr ? Shape()
                          : value->isInt() ? Shape{value->toInt()}
                                           : value->toIntVector();
    return numbers.empty() ? usual : Cell{numbers.front(), numbers.back()};
}

std::optional<ConvolutionCall> convolutionIn(const Node& node) {
    if (!node.calls("aten::conv2d") && !node.calls("aten::convolution") &&
        !node.calls("aten::_convolution")) {
        return std::nullopt;
    }
    const c10::IValue* weights = constantNamed(node, "weight");
    const c10::IValue* bias = constantNamed(node, "bias");
    const c10::IValue* transposed = constantNamed(node, "transposed");
    if (weights == nullptr || bias == nullptr || weights->toTensor().dim() != 4 ||
        constantNamed(node, "padding")->isString() || (transposed != nullptr && transposed->toBool())) {
        return std::nullopt;
    }
    const at::Tensor& kernel = weights->toTensor();
    return ConvolutionCall{kernel,
                           bias->isTensor() ? bias->toTensor() : at::Tensor(),
                           {{kernel.size(2), kernel.size(3)},
                            pairNamed(node, "stride", {1, 1}),
                            pairNamed(node, "padding", {}),
                            pairNamed(node, "dilation", {1, 1})},
                           constantNamed(node, "groups")->toInt()};
}

bool isInferenceNorm(const Node& node) {
    if (!node.calls("aten::batch_norm") && !node.calls("aten::_native_batch_norm_legit_no_training") &&
        !node.calls("aten::native_batch_norm")) {
        return false;
    }
    const c10::IValue* training = constantNamed(node, "training");
    const auto isConstant = [&](const char* name) { return constantNamed(node, name) != nullptr; };
    return (training == nullptr || !training->toBool()) &&
           std::ranges::all_of(std::array{"weight", "bias", "running_mean", "running_var"}, isConstant) &&
           constantNamed(node, "running_var")->isTensor();
}

Node* onlyReaderOf(Graph& graph, Slot value) {
    Node* reader = nullptr;
    std::int64_t reads = std::ranges::count(graph.outputs, value, &NamedSlot::slot);
    for (Node& node : graph.nodes) {
        forEachInput(node, [&](Slot slot) {
            reads += slot == value ? 1 : 0;
            reader = slot == value ? &node : reader;
        });
    }
    return reads == 1 ? reader : nullptr;
}

} // namespace loupe
