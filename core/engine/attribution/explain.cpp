#include "core/engine/attribution/explain.h"

#include "core/engine/attribution/input_batches.h"
#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/kernels/reused_buffers.h"

#include <chrono>
#include <numeric>

namespace loupe {
namespace {

std::vector<double> probabilitiesFrom(const Runner& runner, const at::Tensor& logits) {
    if (const Aim& aim = runner.aim(); aim.proposals) { // with its objectness
        return doublesOf(aim.proposals->probabilities()[0][aim.target.step.value()]);
    }
    return doublesOf(runner.target().probabilitiesOf(logits));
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

/// The cosine is then at its peak, where the gradient is zero but for rounding.
bool followsGradientAtPeak(const Explanation& result) {
    constexpr double kRounding = 1e-6;
    return result.task == Task::Embedding && result.score > 1 - kRounding && !result.method().isSlow &&
           result.methodId != "rollout";
}

Explanation describeMap(const VisionModel& model, Attribution& attribution, const Method& method,
                        const at::Tensor& map) {
    Explanation result{.methodId = std::string(method.id),
                       .layer = method.usesLayer ? attribution.layer().name : ""};
    result.logits = toFloatArray(attribution.logits()).values;
    const std::vector<double> probabilities = probabilitiesFrom(attribution.runner(), attribution.logits());
    result.task = model.classifier.task;
    result.score = attribution.scoresIn(attribution.logits()).item<double>();
    result.raw = toFloatArray(followsGradientAtPeak(result) ? map.mul(0) : map);
    result.heat = heatOf(result.raw, method.heat);
    result.predictions = likeliest(model.facts, probabilities, attribution.options().predictions);
    result.target = {attribution.target(), model.facts.labels[attribution.target()],
                     probabilities[attribution.target()]};
    result.spatialLayers = spatialLayersOf(attribution.runner().facts(), result.layer);
    result.found = attribution.runner().aim().found;
    if (attribution.expectedSum) {
        result.completeness = {map.sum(at::kDouble).item<double>(), *attribution.expectedSum};
    }
    return result;
}

/// No file tells a value from one logit.
void warnIfLikelyValue(const ModelFacts& model, Explanation& result) {
    constexpr float kLargestUsualLogit = 15;
    const auto task = std::ranges::find(model.assumptions, "task", &Assumption::name);
    if (task->source == Source::Guess && result.task == Task::Classes && result.logits.size() == 1 &&
        std::abs(result.logits[0]) > kLargestUsualLogit) {
        result.warnings.push_back(fmt::format("The model's one output is {}, which is large for a logit. If "
                                              "it is a value, the task is regression.",
                                              formatNumber(result.logits[0])));
    }
}

std::string whyBlank(const Explanation& result) {
    if (followsGradientAtPeak(result)) {
        return "The map is all zero: both pictures have the same embedding, so no change makes them more "
               "alike.";
    }
    if (result.method().heat == HeatKind::Pixels && !result.method().usesLayer) {
        return "The map is all zero: no gradient reaches the input.";
    }
    return fmt::format("The map is all zero: no part of {} speaks for {}.",
                       result.layer.empty() ? "the picture" : result.layer, inQuotes(result.target.label));
}

double secondsSince(std::chrono::steady_clock::time_point started) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

Explanation explainThrough(Runner runner, const VisionModel& model, const SaliencyOptions& options,
                           const std::function<void(Explanation)>& showPartial) {
    const Method& method = findMethod(options.method);
    const auto started = std::chrono::steady_clock::now();
    runner.setAim(takeAim(model, runner, options));
    Attribution attribution(std::move(runner), options);
    attribution.warnings = attribution.runner().aim().warnings;
    if (showPartial) {
        attribution.showPartial = [&](const at::Tensor& map, double share) {
            Explanation partial = describeMap(model, attribution, method, map);
            partial.share = share;
            showPartial(std::move(partial));
        };
    }
    Explanation result = describeMap(model, attribution, method, attributeOf(method)(attribution));
    result.seconds = secondsSince(started);

    result.warnings = attribution.warnings;
    if (!method.usesLayer && !options.layer.empty()) {
        result.warnings.push_back(
            fmt::format("{} is measured at the input, so the layer plays no part.", method.title));
    }
    warnIfLikelyValue(model.facts, result);
    if (result.heat.top == 0) {
        result.warnings.push_back(whyBlank(result));
    }
    return result;
}

} // namespace

std::vector<double> predict(const VisionModel& model, const FloatArray& input, const Progress& progress,
                            const std::vector<float>& like) {
    return figuresOfClasses(model, Runner(model, input, Precision::Float32, progress), like);
}

std::vector<float> embed(const VisionModel& model, const FloatArray& input, const Progress& progress) {
    const Runner runner(model, input, Precision::Float32, progress);
    const at::Tensor features = runner.outputsOf(runner.input()).front();
    runner.refuseNonFinite(features);
    return toFloatArray(features).values;
}

Explanation explain(const VisionModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress, const std::function<void(Explanation)>& showPartial) {
    checkOptions(model.facts, options);
    progress.report(fmt::format("Computing {}", findMethod(options.method).title));
    return explainThrough(Runner(model, input, options.precision, progress), model, options, showPartial);
}

std::vector<Explanation> explainEach(const VisionModel& model, const std::vector<FloatArray>& inputs,
                                     const SaliencyOptions& options, const Progress& progress) {
    checkOptions(model.facts, options);
    const ReusedBuffers buffers;
    std::vector<Explanation> results;
    while (results.size() < inputs.size()) {
        const auto started = std::chrono::steady_clock::now();
        const std::span rest = std::span(inputs).subspan(results.size());
        Runner first(model, rest.front(), options.precision, progress);
        first.setAim(takeAim(model, first, options));
        first.expectManyRuns();
        const Variant variant{.tap = Attribution(first, options).layer().output};
        const at::Tensor batch = batchFrom(rest, first, variant);
        const Derivative all = first.derive(variant, batch);
        const double seconds = secondsSince(started) / static_cast<double>(batch.size(0));
        for (std::int64_t place = 0; place < batch.size(0); ++place) {
            const auto own = [&](const at::Tensor& whole) {
                return batch.size(0) == 1 ? whole : whole.narrow(0, place, 1);
            };
            Runner runner(model, rest[place], options.precision, progress);
            runner.remember(variant, {own(all.logits), own(all.value), own(all.gradient)});
            Explanation& result = results.emplace_back(explainThrough(std::move(runner), model, options, {}));
            result.seconds += seconds;
            result.spatialLayers.clear();
        }
    }
    return results;
}

} // namespace loupe
