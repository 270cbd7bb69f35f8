#include "core/engine/attribution/faithfulness.h"

#include "core/base/lists.h"
#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/attribution/pixel_curves.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/cat.h>

namespace loupe {
namespace {

constexpr PixelSize kCellsOfSmoothMap{7, 7};
constexpr std::size_t kRandomisedStages = 5;
/// A CAM's ReLU leaves nothing of about half the maps under random weights.
constexpr std::uint64_t kMostDrawsForStage = 6;

/// Scattered pixels harm a model more than regions do, so a fair random map is as coarse as the real one.
PixelSize coarsenessOf(const Explanation& explanation, const FloatArray& input) {
    const PixelSize size = explanation.heat.size;
    const bool isOfInput = size.height == input.shape[2] && size.width == input.shape[3];
    return isOfInput && explanation.method().heat != HeatKind::Pixels ? kCellsOfSmoothMap : size;
}

Heat heatUnderRandomWeights(const Runner& runner, const SaliencyOptions& options, std::size_t firstNode) {
    const Method& method = findMethod(options.method);
    Heat heat;
    for (std::uint64_t draw = 0; draw < kMostDrawsForStage && heat.isBlank(); ++draw) {
        Attribution attribution(
            runner.through(withRandomWeights(runner.graph(), firstNode, options.seed + draw)), options);
        heat = heatOf(toFloatArray(attributeOf(method)(attribution)), method.heat);
    }
    return heat;
}

/// The head alone, then the rest in equal parts from the top down.
std::vector<RandomisedStage> randomiseInStages(const Runner& runner, const SaliencyOptions& options,
                                               const Heat& real) {
    const std::vector<std::size_t> weighted = weightedNodes(runner.graph());
    const std::size_t count = std::min(kRandomisedStages, weighted.size());
    std::vector<RandomisedStage> stages;
    for (std::size_t stage = 0; stage < count; ++stage) {
        runner.progress().report("Randomising the weights", stage, count);
        const std::size_t first =
            weighted[(weighted.size() - 1) * (count - 1 - stage) / std::max<std::size_t>(count - 1, 1)];
        Heat heat = heatUnderRandomWeights(runner, options, first);
        stages.push_back(
            {runner.graph().nodes[first].layer, rankCorrelation(real.values, heat.values), std::move(heat)});
    }
    return stages;
}

/// The same target, with another method at its usual settings.
SaliencyOptions withMethod(const std::string& method, const SaliencyOptions& options) {
    return {.method = method,
            .target = options.target,
            .region = options.region,
            .box = options.box,
            .like = options.like,
            .precision = options.precision,
            .steps = options.steps};
}

SaliencyOptions withTargetOf(const Explanation& explanation, SaliencyOptions options) {
    if (explanation.task != Task::Detection) { // there a class would choose another box
        options.target = std::to_string(explanation.target.index);
    }
    return options;
}

} // namespace

Faithfulness testFaithfulness(const VisionModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress) {
    const SaliencyOptions settled = withTargetOf(explanation, options);
    Runner runner(model, input, options.precision, progress);
    runner.setAim(takeAim(model, runner, settled));
    PixelCurves curves(runner);
    const at::Tensor order = curves.orderOf(explanation.heat);
    const std::vector<at::Tensor> atRandom =
        curves.randomOrders(coarsenessOf(explanation, input), options.seed);
    Faithfulness result{.deletion = {curves.deletion({order}), curves.deletion(atRandom)},
                        .earlyDeletion = curves.earlyDeletion(order),
                        .insertion = {curves.insertion({order}), curves.insertion(atRandom)},
                        .insertsIntoBlank = curves.insertsIntoBlank(),
                        .randomised = randomiseInStages(runner, options, explanation.heat),
                        .completeness = explanation.completeness,
                        .isMapBlank = explanation.heat.isBlank(),
                        .task = model.classifier.task};

    // A map of pixels would be an unfair rival: deleting scattered pixels harms a model wherever they lie.
    for (const std::string& id : {std::string("occlusion"), usualMethodFor(model.classifier)}) {
        const Method& method = findMethod(id);
        if (id != explanation.methodId && method.heat != HeatKind::Pixels &&
            !losesBox(model, runner, method)) {
            const at::Tensor rival =
                curves.orderOf(explain(model, input, withMethod(id, settled), progress).heat);
            result.rivals.push_back({id, curves.deletion({rival}), curves.earlyDeletion(rival)});
        }
    }
    if (const char* id = "integrated-gradients";
        !result.completeness && !losesBox(model, runner, findMethod(id))) {
        result.completeness = explain(model, input, withMethod(id, settled), progress).completeness;
    }
    if (givesValues(result.task)) {
        std::vector all{&result.deletion.byMap, &result.deletion.atRandom, &result.earlyDeletion,
                        &result.insertion.byMap, &result.insertion.atRandom};
        for (RivalMap& rival : result.rivals) {
            all.insert(all.end(), {&rival.deletion, &rival.earlyDeletion});
        }
        rescaleTogether(all);
    }
    return result;
}

MethodScores scoreMethods(const VisionModel& model, const FloatArray& input, const SaliencyOptions& options,
                          const std::vector<std::string>& methods, const Progress& progress) {
    SaliencyOptions settled =
        withTargetOf(explain(model, input, withMethod("gradient", options), progress), options);
    Runner runner(model, input, options.precision, progress);
    runner.setAim(takeAim(model, runner, withMethod("gradient", settled)));
    PixelCurves curves(runner);
    const std::vector<at::Tensor> atRandom = curves.randomOrders(kCellsOfSmoothMap, options.seed);

    struct Tested {
        std::string methodId;
        Curve deletion;
        Curve insertion;
    };
    std::vector<Tested> all{{"random", curves.deletion(atRandom), curves.insertion(atRandom)}};
    for (const std::string& id : methods) {
        if (losesBox(model, runner, findMethod(id))) {
            continue;
        }
        settled.method = id;
        const Heat heat = explain(model, input, settled, progress).heat;
        const std::vector order{curves.orderOf(heat)};
        // A blank map orders the pixels by their position, and might hit the cause by luck.
        all.push_back(heat.isBlank() ? Tested{id, all.front().deletion, all.front().insertion}
                                     : Tested{id, curves.deletion(order), curves.insertion(order)});
    }
    if (givesValues(model.classifier.task)) {
        std::vector<Curve*> together;
        for (Tested& each : all) {
            together.insert(together.end(), {&each.deletion, &each.insertion});
        }
        rescaleTogether(together);
    }
    std::vector<MethodScore> scores;
    for (const auto& [id, deletion, insertion] : all) {
        scores.push_back({id, ProbabilityCurve::areaUnder(deletion), ProbabilityCurve::areaUnder(insertion)});
    }
    return {{scores.begin() + 1, scores.end()}, scores.front()};
}

std::vector<double> coverPlaces(const VisionModel& model, const FloatArray& input, std::int64_t index,
                                const std::vector<PixelRect>& places, const Progress& progress) {
    Runner runner(model, input, Precision::Float32, progress);
    runner.setAim(takeAim(model, runner, {.target = std::to_string(index)}));
    // Zero is the mean colour of a centred input. Of any other it is black, which is a mark of its own.
    const at::Tensor colour =
        runner.input()[0].mean({1, 2}, /*keepdim=*/true).mul(runner.input().min().ge(0));
    std::vector<double> chances;
    runner.inBatches(
        "Covering places", std::ssize(places),
        [&](std::int64_t first, std::int64_t count) {
            const at::Tensor batch = runner.input().repeat({count, 1, 1, 1});
            for (std::int64_t place = 0; place < count; ++place) {
                const auto& [left, top, size] = places[first + place];
                batch[place].slice(1, top, top + size.height).slice(2, left, left + size.width).copy_(colour);
            }
            return batch;
        },
        [&](std::int64_t, const at::Tensor& batch) { append(chances, doublesOf(runner.chancesOf(batch))); });
    return chances;
}

} // namespace loupe
