#include "core/engine/attribution/explain.h"

#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/graph/layers.h"

#include <chrono>
#include <numeric>

namespace loupe {
namespace {

std::optional<std::int64_t> chosenTarget(const SaliencyModel& model, const SaliencyOptions& options) {
    if (!options.target.empty()) {
        return findClass(model.labels, options.target);
    }
    return model.classifier.task == Task::Regression ? std::optional<std::int64_t>(0) : std::nullopt;
}

std::vector<double> probabilitiesFrom(const Runner& runner, const at::Tensor& logits) {
    const at::Tensor probabilities = runner.probabilitiesOf(logits).contiguous();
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

Explanation describeMap(const SaliencyModel& model, Attribution& attribution, const Method& method,
                        const at::Tensor& map) {
    Explanation result{.method = &method, .layer = method.usesLayer ? attribution.layer().name : ""};
    result.raw = toFloatArray(map);
    result.heat = heatOf(result.raw, method.heat);
    result.logits = toFloatArray(attribution.logits()).values;
    const std::vector<double> probabilities = probabilitiesFrom(attribution.runner(), attribution.logits());
    result.task = model.classifier.task;
    result.score = attribution.scoresIn(attribution.logits()).item<double>();
    result.predictions = likeliest(model, probabilities, attribution.options().predictions);
    result.target = {attribution.target(), model.labels[attribution.target()],
                     probabilities[attribution.target()]};
    result.spatialLayers = spatialLayersOf(attribution.runner().facts(), result.layer);
    if (attribution.expectedSum) {
        result.completeness = {map.sum(at::kDouble).item<double>(), *attribution.expectedSum};
    }
    return result;
}

std::string whyBlank(const Explanation& result) {
    if (result.method->heat == HeatKind::Pixels && !result.method->usesLayer) {
        return "The map is all zero: no gradient reaches the input.";
    }
    return fmt::format("The map is all zero: no part of {} speaks for {}.",
                       result.layer.empty() ? "the picture" : result.layer, inQuotes(result.target.label));
}

} // namespace

void checkOptions(const SaliencyModel& model, const SaliencyOptions& options) {
    findMethod(options.method);
    chosenTarget(model, options);
    if (!options.layer.empty()) {
        findLayer(*model.classifier.graph, options.layer);
    }
}

std::vector<double> predict(const SaliencyModel& model, const FloatArray& input, const Progress& progress) {
    const SaliencyOptions options;
    Attribution attribution(Runner(model, input, options.precision, progress), options, std::nullopt);
    return probabilitiesFrom(attribution.runner(), attribution.logits());
}

std::vector<Prediction> likeliest(const SaliencyModel& model, const std::vector<double>& probabilities,
                                  std::size_t most) {
    std::vector<std::int64_t> order(probabilities.size());
    std::iota(order.begin(), order.end(), 0);
    if (model.classifier.task != Task::Regression) {
        std::ranges::stable_sort(order, std::greater(),
                                 [&](std::int64_t index) { return probabilities[index]; });
    }
    std::vector<Prediction> predictions;
    for (const std::int64_t index : std::span(order).first(std::min(most, order.size()))) {
        predictions.push_back({index, model.labels[index], probabilities[index]});
    }
    return predictions;
}

Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress, const std::function<void(Explanation)>& showPartial) {
    checkOptions(model, options);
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
    Explanation result = describeMap(model, attribution, method, method.attribute(attribution));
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
