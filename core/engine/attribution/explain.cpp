#include "core/engine/attribution/explain.h"

#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/layers.h"

#include <chrono>
#include <numeric>

namespace loupe {
namespace {

std::optional<std::int64_t> chosenTarget(const VisionModel& model, const SaliencyOptions& options) {
    if (!options.target.empty()) {
        return findClass(model.facts.labels, options.target);
    }
    return model.classifier.task == Task::Regression ? std::optional<std::int64_t>(0) : std::nullopt;
}

std::vector<double> probabilitiesFrom(const Runner& runner, const at::Tensor& logits) {
    const at::Tensor probabilities = runner.target().probabilitiesOf(logits).contiguous();
    return {probabilities.const_data_ptr<double>(),
            probabilities.const_data_ptr<double>() + probabilities.numel()};
}

std::vector<LayerOutput> spatialLayersOf(const GraphFacts& facts, const std::string& chosen) {
    std::vector<LayerOutput> layers;
    for (const auto& [layer, grid] : facts.grids) {
        if (grid.height * grid.width > 1 || layer->name == chosen) {
            layers.push_back({layer->name, {1, grid.channels, grid.height, grid.width}});
        }
    }
    return layers;
}

Explanation describeMap(const VisionModel& model, Attribution& attribution, const Method& method,
                        const at::Tensor& map) {
    Explanation result{.methodId = std::string(method.id),
                       .layer = method.usesLayer ? attribution.layer().name : ""};
    result.raw = toFloatArray(map);
    result.heat = heatOf(result.raw, method.heat);
    result.logits = toFloatArray(attribution.logits()).values;
    const std::vector<double> probabilities = probabilitiesFrom(attribution.runner(), attribution.logits());
    result.task = model.classifier.task;
    result.score = attribution.scoresIn(attribution.logits()).item<double>();
    result.predictions = likeliest(model.facts, probabilities, attribution.options().predictions);
    result.target = {attribution.target(), model.facts.labels[attribution.target()],
                     probabilities[attribution.target()]};
    result.spatialLayers = spatialLayersOf(attribution.runner().facts(), result.layer);
    if (attribution.expectedSum) {
        result.completeness = {map.sum(at::kDouble).item<double>(), *attribution.expectedSum};
    }
    return result;
}

std::string whyBlank(const Explanation& result) {
    if (result.method().heat == HeatKind::Pixels && !result.method().usesLayer) {
        return "The map is all zero: no gradient reaches the input.";
    }
    return fmt::format("The map is all zero: no part of {} speaks for {}.",
                       result.layer.empty() ? "the picture" : result.layer, inQuotes(result.target.label));
}

} // namespace

std::vector<double> predict(const VisionModel& model, const FloatArray& input, const Progress& progress) {
    const SaliencyOptions options;
    Attribution attribution(Runner(model, input, options.precision, progress), options, std::nullopt);
    return probabilitiesFrom(attribution.runner(), attribution.logits());
}

Explanation explain(const VisionModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress, const std::function<void(Explanation)>& showPartial) {
    checkOptions(model.facts, options);
    const Method& method = findMethod(options.method);
    progress.report(fmt::format("Computing {}", method.title));

    const auto started = std::chrono::steady_clock::now();
    Attribution attribution(Runner(model, input, options.precision, progress), options,
                            chosenTarget(model, options));
    if (showPartial) {
        attribution.showPartial = [&](const at::Tensor& map, double share) {
            Explanation partial = describeMap(model, attribution, method, map);
            partial.share = share;
            showPartial(std::move(partial));
        };
    }
    Explanation result = describeMap(model, attribution, method, attributeOf(method)(attribution));
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();

    result.warnings = attribution.warnings;
    if (!method.usesLayer && !options.layer.empty()) {
        result.warnings.push_back(
            fmt::format("{} is measured at the input, so the layer plays no part.", method.title));
    }
    if (result.heat.top == 0) {
        result.warnings.push_back(whyBlank(result));
    }
    return result;
}

} // namespace loupe
