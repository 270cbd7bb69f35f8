#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/kernels/cudnn_layer.h"

#include <ATen/ops/stack.h>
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
struct FusedFunction : torch::autograd::Function<FusedFunction> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                              const std::optional<at::Tensor>& shortcut, const c10::IValue& holder) {
        const auto& layer = static_cast<const FusedLayer&>(*holder.toCapsule());
        at::Tensor output =
            layer.forward(input.contiguous(), shortcut ? shortcut->contiguous() : at::Tensor());
        context->saved_data = {
            {"layer", holder}, {"input", input.sizes().vec()}, {"adds", shortcut.has_value()}};
        context->save_for_backward({layer.rectifies() ? output : at::Tensor()});
        return output;
    }

    static torch::autograd::variable_list backward(AutogradContext* context,
                                                   const torch::autograd::variable_list& gradients) {
        const auto& layer = static_cast<const FusedLayer&>(*context->saved_data["layer"].toCapsule());
        const Shape input = context->saved_data["input"].toIntVector();
        const auto [ofInput, ofShortcut] = layer.backward(
            gradients[0].contiguous(), context->get_saved_variables()[0], {input[1], input[2]});
        return {ofInput, context->saved_data["adds"].toBool() ? ofShortcut : at::Tensor(), at::Tensor()};
    }
};

void callFusedConvolution(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
    const auto channelsLast = [](const c10::IValue& value) { return value.toTensor().permute({0, 2, 3, 1}); };
    const std::optional<at::Tensor> shortcut =
        (*stack)[1].isNone() ? std::nullopt : std::optional(channelsLast((*stack)[1]));
    *stack = {FusedFunction::apply(channelsLast((*stack)[0]), shortcut, (*stack)[2]).permute({0, 3, 1, 2})};
}

void callFusedLinear(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
    const at::Tensor& input = (*stack)[0].toTensor();
    Shape shape = input.sizes().vec();
    const at::Tensor rows = input.reshape({1, 1, -1, std::exchange(shape.back(), -1)});
    *stack = {FusedFunction::apply(rows, std::optional<at::Tensor>(), (*stack)[1]).view(shape)};
}

bool isFusable(const at::Tensor& weights) {
    return weights.scalar_type() == at::kFloat && weights.numel() > 0;
}

c10::IValue holderOf(const at::Tensor& weights, const at::Tensor& bias, ConvolutionGeometry geometry,
                     bool rectifies) {
    if (weights.is_cuda()) {
        return c10::IValue::make_capsule(c10::make_intrusive<CudnnLayer>(weights, bias, geometry));
    }
    return c10::IValue::make_capsule(c10::make_intrusive<PackedLayer>(weights, bias, geometry, rectifies));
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

/// The fused node takes the place of the last that it stands for, where its shortcut is surely ready.
bool fuseConvolution(Graph& graph, Node& node, const ConvolutionCall& call) {
    Node* last = &node;
    Node* reader = onlyReaderOf(graph, node.results.front());
    const std::optional<Slot> shortcut = shortcutIn(graph, reader, node.results.front());
    if (shortcut) {
        last = reader;
        reader = onlyReaderOf(graph, last->results.front());
    }
    const bool rectifies = reader != nullptr && reader->calls("aten::relu");
    if (call.weights.is_cuda() && !rectifies) { // cuDNN fuses nothing without a ReLU
        return false;
    }
    last = rectifies ? reader : last;
    *last = {findOperator("loupe::fused_convolution").value(),
             {node.arguments.front(), shortcut ? Argument(*shortcut) : c10::IValue(),
              holderOf(call.weights, call.bias, call.geometry, rectifies)},
             last->results,
             node.layer};
    graph = withoutDeadNodes(std::move(graph));
    return true;
}

bool holdsNonFiniteOnCuda(const Graph& graph) {
    std::vector<at::Tensor> sums;
    for (const Node& node : graph.nodes) {
        for (const Argument& argument : node.arguments) {
            if (const auto* value = std::get_if<c10::IValue>(&argument);
                value != nullptr && value->isTensor() && value->toTensor().defined() &&
                value->toTensor().is_cuda()) {
                sums.push_back(value->toTensor().sum(at::kFloat));
            }
        }
    }
    return !sums.empty() && !at::stack(sums).isfinite().all().item<bool>();
}

/// Returns how many weights it took.
std::int64_t fuseNode(Graph& graph, Node& node) {
    if (const std::optional<ConvolutionCall> call = convolutionIn(node);
        call && call->groups == 1 && isFusable(call->weights) &&
        graph.shapes.at(node.results.front()).size() == 4) {
        return fuseConvolution(graph, node, *call) ? call->weights.numel() : 0;
    }
    const c10::IValue* weights = node.calls("aten::linear") ? constantNamed(node, "weight") : nullptr;
    const c10::IValue* bias = weights == nullptr ? nullptr : constantNamed(node, "bias");
    if (bias == nullptr || weights->toTensor().dim() != 2 || !isFusable(weights->toTensor()) ||
        !weights->toTensor().is_cpu() ||
        elementCount(graph.shapes.at(node.results.front())) <
            kFewestRowsToPack * weights->toTensor().size(0)) {
        return 0;
    }
    const at::Tensor kernel = weights->toTensor().unsqueeze(2).unsqueeze(3);
    node = {findOperator("loupe::fused_linear").value(),
            {node.arguments.front(),
             holderOf(kernel, bias->isTensor() ? bias->toTensor() : at::Tensor(), {}, false)},
            node.results,
            node.layer};
    return kernel.numel();
}

} // namespace

TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("fused_convolution(Tensor input, Tensor? shortcut, Capsule layer) -> Tensor",
                torch::CppFunction::makeFromBoxedFunction<callFusedConvolution>());
    library.def("fused_linear(Tensor input, Capsule layer) -> Tensor",
                torch::CppFunction::makeFromBoxedFunction<callFusedLinear>());
}

const PackedLayer* packedLayerIn(const Node& node) {
    return node.calls("loupe::fused_convolution")
               ? dynamic_cast<const PackedLayer*>(std::get<c10::IValue>(node.arguments[2]).toCapsule().get())
               : nullptr;
}

Graph withFusedLayers(Graph graph) {
    graph.layers.clear();
    graph = withoutDeadNodes(std::move(graph));
    if (holdsNonFiniteOnCuda(graph)) {
        return graph; // cuDNN's ReLU would hide a NaN from any earlier layer
    }
    std::int64_t packed = 0;
    for (std::size_t place = 0; place < graph.nodes.size() && packed < kMostWeightsPacked;) {
        const std::int64_t weights = fuseNode(graph, graph.nodes[place]);
        packed += weights;
        place += weights == 0 ? 1 : 0; // another node may have moved here
    }
    return graph;
}

} // namespace loupe
