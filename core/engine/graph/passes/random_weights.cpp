#include "core/base/text.h"
#include "core/engine/graph/passes/passes.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>

#include <optional>

namespace loupe {
namespace {

/// The place of the argument that holds a convolution's or a matrix product's weights.
std::optional<std::size_t> weightsOf(const Node& node) {
    const std::string& name = node.op.operator_name().name;
    if (!contains(name, "conv") && !name.ends_with("mm") && name != "aten::linear" &&
        name != "aten::matmul") {
        return std::nullopt;
    }
    for (std::size_t place = 0; place < node.arguments.size(); ++place) {
        const auto* constant = std::get_if<c10::IValue>(&node.arguments[place]);
        if (constant != nullptr && constant->isTensor() && constant->toTensor().defined() &&
            constant->toTensor().dim() > 1) {
            return place;
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<std::size_t> weightedNodes(const Graph& graph) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < graph.nodes.size(); ++place) {
        if (weightsOf(graph.nodes[place])) {
            places.push_back(place);
        }
    }
    return places;
}

Graph withRandomWeights(Graph graph, std::size_t first, std::uint64_t seed) {
    for (std::size_t place = first; place < graph.nodes.size(); ++place) {
        if (const auto argument = weightsOf(graph.nodes[place])) {
            auto& constant = std::get<c10::IValue>(graph.nodes[place].arguments[*argument]);
            const at::Tensor weights = constant.toTensor();
            const at::Tensor drawn =
                at::randn(weights.sizes(), at::detail::createCPUGenerator(seed * 7919 + place));
            constant = drawn.to(weights.options()).mul_(weights.square().mean().sqrt());
        }
    }
    return graph;
}

} // namespace loupe
