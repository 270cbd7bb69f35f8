#include "core/model/passes/convolutions.h"
#include "core/model/passes/passes.h"

#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <utility>

namespace loupe {
namespace {

/// With fewer, reading the weights takes all the time, however they are laid out.
constexpr std::int64_t kFewestRowsToPack = 16;
/// Packed weights are a copy, and a backward pass needs another.
constexpr std::int64_t kMostWeightsPacked = 160'000'000;

using torch::autograd::AutogradContext;

/// On [batch, height, width, channels].
struct PackedFunction : torch::autograd::Function<PackedFunction> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                              const std::optional<at::Tensor>& shortcut, const c10::IValue& holder) {
        const auto& layer = static_cast<const PackedLayer&>(*holder.toCapsule());
        at::Tensor output =
            layer.forward(input.contiguous(), shortcut ? shortcut->contiguous() : at::Tensor());
        context->saved_data = {
            {"layer", holder}, {"input", input.sizes().vec()}, {"adds", shortcut.has_value()}};
        context->save_for_backward({layer.rectifies() ? output : at::Tensor()});
        return output;
    }

    static torch::autograd::variable_list backward(AutogradContext* context,
                                                   const torch::autograd::variable_list& gradients) {
        const auto& layer = static_cast<const PackedLayer&>(*context->saved_data["layer"].toCapsule());
        const Shape input = context->saved_data["input"].toIntVector();
        const auto [ofInput, ofShortcut] = layer.backward(
            gradients[0].contiguous(), context->get_saved_variables()[0], {input[1], input[2]});
        return {ofInput, context->saved_data["adds"].toBool() ? ofShortcut : at::Tensor(), at::Tensor()};
    }
};

void callPackedConvolution(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
    const auto channelsLast = [](const c10::IValue& value) { return value.toTensor().permute({0, 2, 3, 1}); };
    const std::optional<at::Tensor> shortcut =
        (*stack)[1].isNone() ? std::nullopt : std::optional(channelsLast((*stack)[1]));
    *stack = {PackedFunction::apply(channelsLast((*stack)[0]), shortcut, (*stack)[2]).permute({0, 3, 1, 2})};
}

void callPackedLinear(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
    const at::Tensor& input = (*stack)[0].toTensor();
    Shape shape = input.sizes().vec();
    const at::Tensor rows = input.reshape({1, 1, -1, std::exchange(shape.back(), -1)});
    *stack = {PackedFunction::apply(rows, std::optional<at::Tensor>(), (*stack)[1]).view(shape)};
}

bool isPackable(const at::Tensor& weights) {
    return weights.is_cpu() && weights.scalar_type() == at::kFloat && weights.numel() > 0;
}

c10::IValue holderOf(const at::Tensor& weights, const at::Tensor& bias, Window window, bool rectifies) {
    return c10::IValue::make_capsule(c10::make_intrusive<PackedLayer>(weights, bias, window, rectifies));
}

/// The other term of a plain sum, if it has the same shape.
std::optional<Slot> shortcutIn(const Graph& graph, const Node* sum, Slot branch) {
    if (sum == nullptr || !sum->calls("aten::add") || constantNamed(*sum, "alpha") == nullptr ||
        constantNamed(*sum, "alpha")->toScalar().toDouble() != 1) {
        return std::nullopt;
    }
    const Slot* first = std::get_if<Slot>(sum->arguments.data());
    const Slot* second = std::get_if<Slot>(&sum->arguments[1]);
    const bool fits =
        first != nullptr && second != nullptr && graph.shapes.at(*first) == graph.shapes.at(*second);
    return fits ? std::optional(*first == branch ? *second : *first) : std::nullopt;
}

/// The packed node takes the place of the last that it stands for, where its shortcut is surely ready.
void packConvolution(Graph& graph, Node& node, const ConvolutionCall& call) {
    Node* last = &node;
    Node* reader = onlyReaderOf(graph, node.results.front());
    const std::optional<Slot> shortcut = shortcutIn(graph, reader, node.results.front());
    if (shortcut) {
        last = reader;
        reader = onlyReaderOf(graph, last->results.front());
    }
    const bool rectifies = reader != nullptr && reader->calls("aten::relu");
    last = rectifies ? reader : last;
    *last = {findOperator("loupe::packed_convolution").value(),
             {node.arguments.front(), shortcut ? Argument(*shortcut) : c10::IValue(),
              holderOf(call.weights, call.bias, call.window, rectifies)},
             last->results,
             node.layer};
    graph = withoutDeadNodes(std::move(graph));
}

/// Returns how many weights it packed.
std::int64_t packNode(Graph& graph, Node& node) {
    if (const std::optional<ConvolutionCall> call = convolutionIn(node);
        call && call->groups == 1 && isPackable(call->weights) &&
        graph.shapes.at(node.results.front()).size() == 4) {
        packConvolution(graph, node, *call);
        return call->weights.numel();
    }
    const c10::IValue* weights = node.calls("aten::linear") ? constantNamed(node, "weight") : nullptr;
    const c10::IValue* bias = weights == nullptr ? nullptr : constantNamed(node, "bias");
    if (bias == nullptr || weights->toTensor().dim() != 2 || !isPackable(weights->toTensor()) ||
        elementCount(graph.shapes.at(node.results.front())) <
            kFewestRowsToPack * weights->toTensor().size(0)) {
        return 0;
    }
    const at::Tensor kernel = weights->toTensor().unsqueeze(2).unsqueeze(3);
    node = {findOperator("loupe::packed_linear").value(),
            {node.arguments.front(),
             holderOf(kernel, bias->isTensor() ? bias->toTensor() : at::Tensor(), {}, false)},
            node.results,
            node.layer};
    return kernel.numel();
}

} // namespace

TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("packed_convolution(Tensor input, Tensor? shortcut, Capsule layer) -> Tensor",
                torch::CppFunction::makeFromBoxedFunction<callPackedConvolution>());
    library.def("packed_linear(Tensor input, Capsule layer) -> Tensor",
                torch::CppFunction::makeFromBoxedFunction<callPackedLinear>());
}

const PackedLayer* packedLayerIn(const Node& node) {
    return node.calls("loupe::packed_convolution")
               ? static_cast<const PackedLayer*>(std::get<c10::IValue>(node.arguments[2]).toCapsule().get())
               : nullptr;
}

Graph withPackedLayers(Graph graph) {
    graph.layers.clear();
    graph = withoutDeadNodes(std::move(graph));
    std::int64_t packed = 0;
    for (std::size_t place = 0; place < graph.nodes.size() && packed < kMostWeightsPacked;) {
        const std::int64_t weights = packNode(graph, graph.nodes[place]);
        packed += weights;
        place += weights == 0 ? 1 : 0; // another node may have moved here
    }
    return graph;
}

} // namespace loupe
