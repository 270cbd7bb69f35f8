#include "core/engine/graph/passes/passes.h"

#include <ATen/core/Tensor.h>
#include <torch/library.h>

// A hook sees the gradient after all of the value's users have been summed, as the definition asks.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("positive_gradient(Tensor(a) value) -> Tensor(a)", [](const at::Tensor& value) {
        at::Tensor same = value.alias();
        if (same.requires_grad()) {
            same.register_hook([](const at::Tensor& gradient) { return gradient.clamp_min(0); });
        }
        return same;
    });
    library.def("transparent_relu(Tensor value) -> Tensor",
                [](const at::Tensor& value) { return value.sub(value.detach().clamp_max(0)); });
}

namespace loupe {
namespace {

std::vector<Slot> reluResults(const Graph& graph) {
    std::vector<Slot> results;
    for (const Node& node : graph.nodes) {
        if (node.calls("aten::relu")) {
            results.push_back(node.results.front());
        }
    }
    return results;
}

} // namespace

Graph withGuidedRelus(Graph graph) {
    for (const Slot result : reluResults(graph)) {
        insertAfter(graph, result, "loupe::positive_gradient");
    }
    return graph;
}

Graph withDeconvolvingRelus(Graph graph) {
    graph = withGuidedRelus(std::move(graph));
    for (Node& node : graph.nodes) {
        node.op = node.calls("aten::relu") ? findOperator("loupe::transparent_relu").value() : node.op;
    }
    return graph;
}

int countRelus(const Graph& graph) {
    return static_cast<int>(reluResults(graph).size());
}

} // namespace loupe
