#include "core/engine/attribution/faithfulness.h"

#include "core/base/lists.h"
#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/anchors.h"
#include "core/engine/graph/passes/passes.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>
#include <numeric>

namespace loupe {
namespace {

constexpr std::int64_t kCurveSteps = 20;
constexpr int kRandomMaps = 3;
constexpr std::int64_t kCellsOfSmoothMap = 7;
constexpr std::size_t kRandomisedStages = 5;

/// As in RISE's code: a Gaussian of 11 × 11 with σ = 5, and zeros beyond the edge.
at::Tensor blurredCopy(const at::Tensor& input) {
    const at::Tensor bell = at::arange(-5, 6, input.options()).square().div(-50).exp();
    const at::Tensor kernel = bell.outer(bell).div(bell.sum().square());
    return at::conv2d(input, kernel.expand({input.size(1), 1, 11, 11}), {}, at::IntArrayRef{1},
                      at::IntArrayRef{5}, at::IntArrayRef{1}, input.size(1));
}

/// Each pixel's place when the map is enlarged and sorted, the highest first and ties by position.
at::Tensor pixelRanks(const at::Tensor& map, const at::Tensor& input) {
    const at::Tensor enlarged = at::upsample_bilinear2d(map, input.sizes().slice(2), /*align_corners=*/false);
    return enlarged.flatten()
        .argsort(/*stable=*/true, 0, /*descending=*/true)
        .argsort()
        .view_as(enlarged)
        .to(input.device());
}

/// Scattered pixels harm a model more than regions do, so a fair random map is as coarse as the real one.
std::vector<at::Tensor> rankingsFor(const Explanation& explanation, const at::Tensor& input,
                                    std::int64_t seed) {
    const Heat& heat = explanation.heat;
    Shape shape{1, 1, heat.size.height, heat.size.width};
    std::vector rankings{pixelRanks(toTensor({shape, heat.values}), input)};
    if (explanation.method().heat != HeatKind::Pixels && shape[2] == input.size(2) &&
        shape[3] == input.size(3)) {
        shape[2] = shape[3] = kCellsOfSmoothMap;
    }
    const at::Generator random = at::detail::createCPUGenerator(seed);
    while (rankings.size() <= kRandomMaps) {
        rankings.push_back(pixelRanks(at::rand(shape, random), input));
    }
    return rankings;
}

ProbabilityCurve curveBetween(Runner& runner, const char* activity, const at::Tensor& start,
                              const at::Tensor& end, const std::vector<at::Tensor>& rankings) {
    constexpr std::int64_t kPoints = kCurveSteps + 1;
    ProbabilityCurve curve{std::vector<double>(kPoints), std::vector<double>(kPoints)};
    runner.inBatches(
        activity, kPoints * std::ssize(rankings),
        [&](std::int64_t first, std::int64_t count) {
            std::vector<at::Tensor> isChanged;
            for (std::int64_t index = first; index < first + count; ++index) {
                const at::Tensor& ranks = rankings[index / kPoints];
                isChanged.push_back(ranks.lt(ranks.numel() * (index % kPoints) / kCurveSteps));
            }
            return at::where(at::cat(isChanged), end, start);
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            const at::Tensor probabilities = runner.chancesOf(batch).cpu();
            for (std::int64_t index = first; index < first + batch.size(0); ++index) {
                const auto probability = probabilities[index - first].item<double>();
                if (index < kPoints) {
                    curve.byMap[index] += probability;
                } else {
                    curve.atRandom[index % kPoints] += probability / kRandomMaps;
                }
            }
        });
    return curve;
}

/// The head alone, then the rest in equal parts from the top down.
std::vector<RandomisedStage> randomiseInStages(const Runner& runner, const SaliencyOptions& options,
                                               const Explanation& explanation) {
    const std::vector<std::size_t> weighted = weightedNodes(runner.graph());
    const std::size_t count = std::min(kRandomisedStages, weighted.size());
    std::vector<RandomisedStage> stages;
    for (std::size_t stage = 0; stage < count; ++stage) {
        runner.progress().report("Randomising the weights", stage, count);
        const std::size_t first =
            weighted[(weighted.size() - 1) * (count - 1 - stage) / std::max<std::size_t>(count - 1, 1)];
        Attribution attribution(runner.through(withRandomWeights(runner.graph(), first, options.seed)),
                                options);
        Heat heat =
            heatOf(toFloatArray(attributeOf(explanation.method())(attribution)), explanation.method().heat);
        stages.push_back({runner.graph().nodes[first].layer,
                          rankCorrelation(explanation.heat.values, heat.values), std::move(heat)});
    }
    return stages;
}

/// Values and cosines have no scale of their own, so their curves are brought to run from 0 to 1 together.
void rescaleCurves(Faithfulness& tested) {
    std::vector curves{&tested.deletion.byMap, &tested.deletion.atRandom, &tested.insertion.byMap,
                       &tested.insertion.atRandom, &tested.rivalDeletion};
    std::vector<double> all;
    for (const std::vector<double>* curve : curves) {
        append(all, *curve);
    }
    const auto [least, most] = std::ranges::minmax(all);
    for (std::vector<double>* curve : curves) {
        for (double& value : *curve) {
            value = most > least ? (value - least) / (most - least) : 0;
        }
    }
}

/// The same target, with another method at its usual settings.
SaliencyOptions withMethod(const char* method, const SaliencyOptions& options) {
    return {.method = method,
            .target = options.target,
            .region = options.region,
            .box = options.box,
            .like = options.like,
            .precision = options.precision,
            .steps = options.steps};
}

} // namespace

Faithfulness testFaithfulness(const VisionModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress) {
    SaliencyOptions settled = options;
    if (model.classifier.task != Task::Detection) { // there a class would choose another box
        settled.target = std::to_string(explanation.target.index);
    }
    Runner runner(model, input, options.precision, progress);
    runner.setAim(takeAim(model, runner, settled));
    const at::Tensor& pixels = runner.input();
    const std::vector<at::Tensor> rankings = rankingsFor(explanation, pixels, options.seed);
    Faithfulness result{
        .deletion = curveBetween(runner, "Deleting pixels", pixels, at::zeros_like(pixels), rankings),
        .insertion = curveBetween(runner, "Inserting pixels", blurredCopy(pixels), pixels, rankings),
        .randomised = randomiseInStages(runner, options, explanation),
        .task = model.classifier.task};
    const bool keepsTarget = result.task != Task::Detection || !ranksItsQueries(runner.graph());
    if (keepsTarget && explanation.method().id != "occlusion") {
        const Explanation rival = explain(model, input, withMethod("occlusion", settled), progress);
        const at::Tensor ranks = rankingsFor(rival, pixels, options.seed).front();
        result.rivalDeletion =
            curveBetween(runner, "Deleting pixels", pixels, at::zeros_like(pixels), {ranks}).byMap;
    }
    result.completeness = explanation.completeness;
    if (keepsTarget && !result.completeness) {
        result.completeness =
            explain(model, input, withMethod("integrated-gradients", settled), progress).completeness;
    }
    if (givesValues(result.task)) {
        rescaleCurves(result);
    }
    return result;
}

} // namespace loupe
