#include "core/engine/graph/tensors.h"
#include "core/engine/probing/probes.h"
#include "core/tensor/statistics.h"

#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

Statistics statisticsOfValue(const at::Tensor& value) {
    const at::Tensor floats = value.detach().to(at::kCPU, at::kFloat).contiguous();
    Statistics statistics;
    statistics.add(std::span(floats.const_data_ptr<float>(), floats.numel()), 0);
    return statistics;
}

/// A picture's units are its channels, and a row's or a sequence's its features.
void countDeadUnits(const at::Tensor& value, ValueFigures& figures) {
    if (value.dim() < 2 || value.numel() == 0) {
        return;
    }
    const bool hasChannelsLast =
        value.dim() < 4 || (value.size(1) == value.size(2) && value.size(2) != value.size(3));
    const at::Tensor byUnit = value.detach().movedim(hasChannelsLast ? -1 : 1, 0).flatten(1);
    figures.units = byUnit.size(0);
    figures.deadUnits = byUnit.abs().amax(1).eq(0).sum().item<std::int64_t>();
}

} // namespace

ValueSurvey surveyValues(const WholeNetwork& network, const Outline& outline, const NetworkInput& input,
                         const Progress& progress) {
    progress.report("Running the model");
    std::set<Slot> ofWeights;
    for (const Outline::Node& node : outline.nodes) {
        if (node.macs != 0 && !node.weights.empty()) {
            ofWeights.insert(node.outputs.begin(), node.outputs.end());
        }
    }
    ValueSurvey survey;
    std::map<Slot, ValueFigures> bySlot;
    WatchedRun run(network, input, progress);
    run.run(outline.valueNames, /*keepsGradients=*/true, [&](Slot slot, const at::Tensor& value) {
        if (!value.is_floating_point()) {
            return;
        }
        const Statistics statistics = statisticsOfValue(value);
        ValueFigures& figures = bySlot[slot] = {slot, statistics.rootMeanSquare(), NAN, statistics.nanCount};
        if (statistics.min < -kBeyondActivations) { // a mask's stand-in for minus infinity
            const at::Tensor floats = value.detach().to(at::kFloat);
            figures.rms =
                statisticsOfValue(floats.masked_select(floats.gt(-kBeyondActivations))).rootMeanSquare();
        }
        if (statistics.nanCount == 0) {
            countDeadUnits(value, figures);
        }
        if (!survey.firstNonFinite && statistics.nonFiniteCount() > 0 &&
            (statistics.nanCount > 0 || ofWeights.contains(slot) || value.isposinf().any().item<bool>())) {
            survey.firstNonFinite = slot;
        }
        value.register_hook([&figures, &progress](const at::Tensor& gradient) {
            progress.throwIfCancelled();
            figures.gradientRms = gradient.defined() ? statisticsOfValue(gradient).rootMeanSquare() : NAN;
        });
    });
    try {
        survey.gradientOf = survey.firstNonFinite ? "" : run.goBackward();
    } catch (const c10::Error&) {
        survey.warnings.push_back("There are no gradients: " + currentError().cause() + '.');
    }
    for (const auto& [slot, figures] : bySlot) {
        survey.values.push_back(figures);
    }
    return survey;
}

FloatArray valueAt(const WholeNetwork& network, const NetworkInput& input, Slot slot, const std::string& name,
                   bool wantsGradient, const Progress& progress) {
    progress.report("Running the model");
    at::Tensor found;
    WatchedRun run(network, input, progress);
    run.run(name.empty() ? std::map<Slot, std::string>() : std::map<Slot, std::string>{{slot, name}},
            wantsGradient, [&](Slot seen, const at::Tensor& value) {
                if (seen != slot) {
                    return;
                }
                found = value;
                if (value.requires_grad()) {
                    value.retain_grad();
                }
            });
    if (!found.defined()) {
        throw Error("this value is not computed, as no output depends on it", "Choose another layer.");
    }
    if (!wantsGradient) {
        return toFloatArray(found);
    }
    run.goBackward();
    return toFloatArray(found.grad().defined() ? found.grad() : at::zeros_like(found));
}

} // namespace loupe
