#include "core/engine/architectures/text/whole_text_model.h"

#include "core/engine/architectures/text/text_graphs.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/kernels/reused_buffers.h"
#include "core/network/example_inputs.h"

#include <ATen/core/grad_mode.h>

namespace loupe {
namespace {

constexpr std::int64_t kMostBytesWhileSizing = 4LL << 30;

Graph sizedForTokens(Graph graph, const Shape& shape, at::Device device, const Progress& progress) {
    if (shape.size() != 2) {
        throw Error("a text model's input is [batch, tokens], and not " + formatShape(shape),
                    "Give a shape such as 1x128.");
    }
    const MemoryLimit limit(kMostBytesWhileSizing);
    const at::NoGradGuard noGradients;
    for (const auto& [name, slot] : graph.inputs) {
        graph.shapes[slot] = shape;
        if (!name.ends_with("mask")) {
            graph.inputTypes[slot] = at::kLong;
        }
    }
    interpretFrom(
        graph, madeUpInputs(graph, {}, device), progress,
        [&](const Node&, Slot slot, const at::Tensor& value) { graph.shapes[slot] = value.sizes().vec(); });
    return graph;
}

} // namespace

WholeGraphs buildWholeTextModel(const Path& path, Device device, const Progress& progress) {
    ModelFolder model({path}, device, progress, ModelFolder::Use::Drawing);
    model.assumeTagsIfUnknown();
    Graph graph = writeForward(model, *makeFamily(model));
    model.accountForEverything();
    graph.origins = model.origins();
    const auto make = [graph, where = model.device()](const Shape& shape, const Progress& sizing) {
        return sizedForTokens(graph, shape, where, sizing);
    };
    return {std::string(model.family().title), {1, kExampleTokens}, std::make_shared<SizedGraphs>(make)};
}

} // namespace loupe
