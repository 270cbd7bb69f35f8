#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"

#include <c10/core/ScalarType.h>

namespace loupe {
namespace {

void foldInto(Node& convolution, const ConvolutionCall& call, const Node& norm) {
    const auto part = [&](const char* name, double usual) {
        const c10::IValue& value = *constantNamed(norm, name);
        return value.isTensor() && value.toTensor().defined()
                   ? value.toTensor().to(at::kDouble)
                   : call.weights.new_full({call.weights.size(0)}, usual, at::kDouble);
    };
    const at::Tensor scale =
        part("weight", 1).mul(part("running_var", 1).add(constantNamed(norm, "eps")->toDouble()).rsqrt());
    const at::Tensor centred =
        call.bias.defined() ? call.bias.sub(part("running_mean", 0)) : part("running_mean", 0).neg();
    convolution.arguments[1] = call.weights.mul(scale.to(call.weights.scalar_type()).view({-1, 1, 1, 1}));
    convolution.arguments[2] = centred.mul(scale).add(part("bias", 0)).to(call.weights.scalar_type());
}

} // namespace

Graph withFoldedNorms(Graph graph) {
    for (Node& node : graph.nodes) {
        const std::optional<ConvolutionCall> call = convolutionIn(node);
        if (Node* norm = call ? onlyReaderOf(graph, node.results.front()) : nullptr;
            norm != nullptr && isInferenceNorm(*norm)) {
            foldInto(node, *call, *norm);
            std::swap(node.results.front(), norm->results.front()); // which leaves the norm unread
            norm->arguments.front() = graph.input();
        }
    }
    graph.layers.clear();
    return withoutDeadNodes(std::move(graph));
}

Graph withChannelsLast(Graph graph) {
    for (Node& node : graph.nodes) {
        if (const std::optional<ConvolutionCall> call = convolutionIn(node)) {
            node.arguments[1] = call->weights.contiguous(at::MemoryFormat::ChannelsLast);
        } else if ((node.calls("aten::view") || node.calls("aten::_unsafe_view")) &&
                   node.op.operator_name().overload_name.empty()) {
            node.op =
                findOperator("aten::reshape").value(); // a view needs the layout that it was traced with
        }
    }
    return graph;
}

} // namespace loupe
