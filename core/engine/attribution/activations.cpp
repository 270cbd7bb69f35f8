#include "core/engine/attribution/activations.h"

#include "core/engine/attribution/runner.h"
#include "core/engine/graph/grid.h"
#include "core/engine/graph/layers.h"
#include "core/engine/graph/tensors.h"

#include <cmath>

namespace loupe {
namespace {

LayerStatistics statisticsOfOutput(const at::Tensor& output) {
    const FloatArray array = toFloatArray(output);
    LayerStatistics layer{.shape = array.shape};
    layer.statistics.add(array.values, 0);
    return layer;
}

} // namespace

LayerSurvey surveyLayers(const VisionModel& model, const FloatArray& input, const Progress& progress) {
    progress.report("Measuring the layers");
    const Runner runner(model, input, Precision::Float32, progress);
    const Graph& graph = runner.graph();
    std::map<Slot, LayerStatistics> bySlot{{graph.input(), statisticsOfOutput(runner.input())}};
    const auto outputs =
        runner.run(graph, runner.input(), [&](const Node&, Slot slot, const at::Tensor& value) {
            if (std::ranges::count(graph.layers, slot, &Layer::output) > 0) {
                bySlot[slot] = statisticsOfOutput(value);
            }
        });
    LayerSurvey survey;
    for (const Layer& layer : graph.layers) {
        survey.layers.emplace_back(bySlot.at(layer.output)).name = layer.name;
    }
    if (!allFinite(outputs.front()) || std::ranges::any_of(survey.layers, [](const LayerStatistics& layer) {
            return layer.statistics.nonFiniteCount() > 0;
        })) {
        survey.firstNonFinite = runner.firstNonFiniteLayer();
    }
    const Layer* usual = findLayerFor({model.classifier.task}, graph);
    if (usual == nullptr) {
        usual = findDefaultLayer(graph);
    }
    survey.usualLayer = usual != nullptr ? usual->name : "";
    return survey;
}

FloatArray featureMaps(const VisionModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress) {
    const Runner runner(model, input, Precision::Float32, progress);
    Graph graph = runner.graph();
    const Slot value = findLayer(graph.layers, layer).output;
    graph.outputs = {{layer, value}};
    const at::Tensor output = runner.run(graph, runner.input()).front();
    if (const auto grid = gridOf(graph, value); grid && grid->height * grid->width > 1) {
        return toFloatArray(grid->toMaps(output)[0]);
    }
    // A vector is folded into as square a map as its length allows.
    std::int64_t rows = std::max<std::int64_t>(std::llround(std::sqrt(output.numel())), 1);
    while (output.numel() % rows != 0) {
        --rows;
    }
    return toFloatArray(output.reshape({1, rows, -1}));
}

} // namespace loupe
