#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"

#include <ATen/ops/eye.h>

#include <cmath>

namespace loupe {
namespace {

std::vector<const Node*> attentionNodes(const Graph& graph) {
    std::vector<const Node*> nodes;
    for (const Node& node : graph.nodes) {
        if (isAttention(graph, node)) {
            nodes.push_back(&node);
        }
    }
    return nodes;
}

bool isFusedAttention(const Node& node) {
    return node.calls("aten::scaled_dot_product_attention");
}

/// The fused operator does not return its weights, so they are computed again from its query and key.
at::Tensor weightsOfAttentionNode(const Node& node, const std::map<Slot, at::Tensor>& values) {
    if (!isFusedAttention(node)) {
        return values.at(node.results.front());
    }
    const auto argument = [&](std::size_t place) {
        const auto* slot = std::get_if<Slot>(&node.arguments[place]);
        return slot != nullptr ? c10::IValue(values.at(*slot)) : std::get<c10::IValue>(node.arguments[place]);
    };
    const at::Tensor query = argument(0).toTensor();
    const double scale = argument(6).isNone() ? 1 / std::sqrt(query.size(-1)) : argument(6).toDouble();
    at::Tensor logits = query.matmul(argument(1).toTensor().transpose(-2, -1)).mul(scale);
    if (const c10::IValue mask = argument(3); mask.isTensor()) {
        logits = mask.toTensor().is_floating_point()
                     ? logits.add(mask.toTensor())
                     : logits.masked_fill(mask.toTensor().logical_not(), -INFINITY);
    }
    return logits.softmax(-1);
}

} // namespace

at::Tensor attentionRollout(Attribution& attribution) {
    const Graph& graph = attribution.graph();
    const std::vector<const Node*> blocks = attentionNodes(graph);
    const auto* otherMethod = "Choose another method, such as grad-cam.";
    if (blocks.empty()) {
        throw Error("attention rollout follows a transformer's attention, and this model has none",
                    otherMethod);
    }
    std::map<Slot, at::Tensor> values;
    for (const Node* node : blocks) {
        if (isFusedAttention(*node)) {
            forEachInput(*node, [&](Slot slot) { values.try_emplace(slot); });
        } else {
            values.try_emplace(node->results.front());
        }
    }
    attribution.observeRun([&](const Node&, Slot slot, const at::Tensor& value) {
        if (values.contains(slot)) {
            values[slot] = value.to(at::kFloat);
        }
    });
    at::Tensor flow;
    for (const Node* node : blocks) {
        const at::Tensor weights = weightsOfAttentionNode(*node, values);
        const std::int64_t tokens = flow.defined() ? flow.size(0) : weights.size(-1);
        if ((weights.dim() > 3 && weights.size(0) > 1) || weights.size(-1) != tokens ||
            weights.size(-2) != tokens || !tokenGrid(graph, tokens)) {
            throw Error(fmt::format("attention rollout needs every block to attend over one grid of tokens, "
                                    "and {} attends in windows or to another",
                                    inQuotes(node->layer)),
                        otherMethod);
        }
        const at::Tensor mixing =
            weights.reshape({-1, tokens, tokens}).mean(0).add(at::eye(tokens, weights.options())).div(2);
        flow = flow.defined() ? mixing.matmul(flow) : mixing;
    }
    const Grid grid = tokenGrid(graph, flow.size(0)).value();
    return (grid.prefix > 0 ? flow[0] : flow.mean(0))
        .slice(0, grid.prefix)
        .reshape({1, 1, grid.height, grid.width});
}

} // namespace loupe
