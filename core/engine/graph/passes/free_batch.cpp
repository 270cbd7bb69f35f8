#include "core/engine/graph/passes/passes.h"

#include <ATen/ops/cat.h>
#include <torch/library.h>

#include <algorithm>

namespace loupe {

// A class token is a constant for one input, and must join each of a batch.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("cat_to_batch(Tensor[] tensors, int dim) -> Tensor", [](std::vector<at::Tensor> tensors,
                                                                        std::int64_t dim) {
        const std::int64_t batch =
            std::ranges::max(tensors, {}, [](const at::Tensor& tensor) { return tensor.size(0); }).size(0);
        for (at::Tensor& tensor : tensors) {
            Shape shape = tensor.sizes().vec();
            shape.front() = batch;
            tensor = tensor.expand(shape);
        }
        return at::cat(tensors, dim);
    });
}

Graph withFreeBatch(Graph graph) {
    for (Node& node : graph.nodes) {
        Shape shape = graph.shapes.at(node.results.front());
        if (node.calls("aten::view") || node.calls("aten::reshape") || node.calls("aten::_unsafe_view")) {
            if (!shape.empty() && std::get<c10::IValue>(node.arguments[1]).isList()) {
                shape.front() = shape.front() == 1 ? -1 : shape.front();
                node.op = findOperator("aten::reshape").value();
                node.arguments[1] = shape;
            }
        } else if (node.calls("aten::cat") && shape.size() > 1 && shape.front() == 1) {
            const c10::IValue& joined = std::get<SlotList>(node.arguments[0]).constants;
            if (std::ranges::all_of(joined.toListRef(), [&](const c10::IValue& part) {
                    return !part.toTensor().defined() || part.toTensor().dim() > 1;
                })) {
                node.op = findOperator("loupe::cat_to_batch").value();
            }
        }
    }
    return graph;
}

} // namespace loupe
