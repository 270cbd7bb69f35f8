#include "core/saliency/explain.h"

#include "core/base/text.h"
#include "core/model/layers.h"
#include "core/saliency/methods/attribution.h"
#include "core/tensor/read_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace loupe {
namespace {

std::optional<std::int64_t> chosenTarget(const SaliencyModel& model, const SaliencyOptions& options) {
    return options.target.empty() ? std::nullopt : std::optional(findClass(model.labels, options.target));
}

const Layer& chosenLayer(const SaliencyModel& model, const SaliencyOptions& options) {
    const Graph& graph = *model.classifier.graph;
    return options.layer.empty() ? defaultLayer(graph) : findLayer(graph, options.layer);
}

std::vector<double> probabilitiesOf(const std::vector<float>& logits) {
    std::vector<double> weights(logits.begin(), logits.end());
    if (weights.size() == 1) { // a sigmoid is a softmax against zero
        weights.insert(weights.begin(), 0);
    }
    const double largest = std::ranges::max(weights);
    std::ranges::transform(weights, weights.begin(), [&](double logit) { return std::exp(logit - largest); });
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::ranges::transform(weights, weights.begin(), [&](double weight) { return weight / total; });
    return weights;
}

std::vector<Prediction> allPredictions(const Labels& labels, const std::vector<float>& logits) {
    std::vector<Prediction> predictions;
    for (const double probability : probabilitiesOf(logits)) {
        predictions.push_back({std::ssize(predictions), labels[predictions.size()], probability});
    }
    return predictions;
}

} // namespace

void checkOptions(const SaliencyModel& model, const SaliencyOptions& options) {
    findMethod(options.method);
    chosenTarget(model, options);
    chosenLayer(model, options);
}

Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress) {
    const Method& method = findMethod(options.method);
    const Layer& layer = chosenLayer(model, options);
    progress.report(fmt::format("Computing {}", method.title));

    const auto started = std::chrono::steady_clock::now();
    Attribution attribution(model.classifier, input, chosenTarget(model, options), layer, progress);
    Explanation result{.method = &method, .layer = method.usesLayer ? layer.name : ""};
    result.raw = toFloatArray(method.attribute(attribution));
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();

    result.logits = toFloatArray(attribution.logits()).values;
    result.predictions = allPredictions(model.labels, result.logits);
    result.target = result.predictions[attribution.target()];
    std::ranges::stable_sort(result.predictions, std::greater(), &Prediction::probability);
    result.predictions.resize(std::min<std::size_t>(result.predictions.size(), options.predictions));

    for (const Layer& each : model.classifier.graph->layers) {
        const Shape& shape = attribution.shapeOf(each.output);
        if (shape.size() == 4 && (shape[2] * shape[3] > 1 || &each == &layer)) {
            result.spatialLayers.push_back({each.name, shape});
        }
    }

    result.heat = heatOf(result.raw, method.usesLayer);
    result.warnings = attribution.warnings;
    if (!method.usesLayer && !options.layer.empty()) {
        result.warnings.push_back(
            fmt::format("{} is measured at the input, so the layer plays no part.", method.title));
    }
    if (std::ranges::all_of(result.raw.values, [](float value) { return value == 0; })) {
        result.warnings.push_back(method.usesLayer
                                      ? fmt::format("The map is all zero: no part of {} speaks for {}.",
                                                    layer.name, inQuotes(result.target.label))
                                      : "The map is all zero: no gradient reaches the input.");
    }
    return result;
}

} // namespace loupe
