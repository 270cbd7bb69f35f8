#include "core/engine/architectures/text/whole_text_model.h"

#include "core/engine/architectures/text/bert.h"
#include "core/engine/architectures/text/decoders.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/kernels/reused_buffers.h"
#include "core/network/example_inputs.h"
#include "core/tagging/reading/crf_layouts.h"

#include <ATen/core/grad_mode.h>

namespace loupe {
namespace {

constexpr std::int64_t kMostBytesWhileSizing = 4LL << 30;

Graph buildWholeBert(ModelFolder& model) {
    const Json& labels = member(model.config(), "id2label");
    for (const NamedTensor& named : model.checkpoint().tensors) {
        if (isCrfPart(named)) {
            model.skip(named.name);
        }
    }
    return buildBertTagger(model, labels.is_object() ? std::ssize(labels) : 2);
}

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
    ModelFolder model(path, {"bert", "gpt2", "t5"}, "draw its graph", device, progress,
                      ModelFolder::WithoutTokenizer);
    const std::string& type = model.type();
    Graph graph = type == "t5"     ? buildWholeT5(model)
                  : type == "gpt2" ? buildWholeGpt2(model)
                                   : buildWholeBert(model);
    model.refuseUnusedWeights();
    graph.origins = model.origins();
    const auto make = [graph, where = model.device()](const Shape& shape, const Progress& sizing) {
        return sizedForTokens(graph, shape, where, sizing);
    };
    return {type == "t5"     ? "T5"
            : type == "gpt2" ? "GPT-2"
                             : "BERT",
            {1, kExampleTokens},
            std::make_shared<SizedGraphs>(make)};
}

} // namespace loupe
