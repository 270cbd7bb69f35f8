#include "core/engine/attribution/activations.h"

#include "core/engine/attribution/input_batches.h"
#include "core/engine/attribution/methods/attribution.h"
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

std::vector<ChannelMaxima> channelMaxima(const VisionModel& model, const std::vector<FloatArray>& inputs,
                                         const std::string& layer, const Progress& progress) {
    const SaliencyOptions options{.layer = layer};
    std::vector<ChannelMaxima> results;
    while (results.size() < inputs.size()) {
        const std::span rest = std::span(inputs).subspan(results.size());
        Runner runner(model, rest.front(), Precision::Float32, progress);
        runner.setAim({{.task = model.classifier.task}});
        const Layer& chosen = Attribution(runner, options).layer();
        const Grid grid = gridOf(runner.graph(), chosen.output).value();
        const Variant variant{.tap = chosen.output};
        const at::Tensor batch = batchFrom(rest, runner, variant);
        const at::Tensor outputs = runner.tappedIn(variant, batch);
        for (const at::Tensor& output : batch.size(0) == 1 ? std::vector{outputs} : outputs.split(1)) {
            const auto [values, places] = grid.toMaps(output)[0].flatten(1).max(1);
            const at::Tensor cells = places.to(at::kCPU, at::kInt).contiguous();
            results.push_back({chosen.name,
                               {static_cast<int>(grid.width), static_cast<int>(grid.height)},
                               toFloatArray(values).values,
                               {cells.const_data_ptr<std::int32_t>(),
                                cells.const_data_ptr<std::int32_t>() + cells.numel()}});
        }
    }
    return results;
}

} // namespace loupe
