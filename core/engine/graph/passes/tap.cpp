#include "core/engine/graph/passes/passes.h"

#include <ATen/core/Tensor.h>
#include <torch/library.h>

TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("tap(Tensor value) -> Tensor",
                [](const at::Tensor& value) { return value.detach().requires_grad_(); });
}

namespace loupe {

Graph withTap(Graph graph, Slot value) {
    const Slot tapped = insertAfter(graph, value, "loupe::tap");
    graph.outputs.push_back({kTap, tapped});
    return graph;
}

} // namespace loupe
