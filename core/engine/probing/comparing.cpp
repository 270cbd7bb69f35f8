#include "core/engine/probing/probes.h"

#include <ATen/ops/where.h>

#include <algorithm>

namespace loupe {
namespace {

using KeptValues = std::map<Slot, at::Tensor>;

KeptValues keepEveryValue(WatchedRun& run, const Outline& outline, std::map<Slot, TwoRuns::Value>& measured) {
    KeptValues kept;
    run.run(outline.valueNames, /*keepsGradients=*/false, [&](Slot slot, const at::Tensor& value) {
        if (value.is_floating_point() || std::ranges::count(outline.outputs, slot, &NamedSlot::slot) > 0) {
            const at::Tensor floats = kept[slot] = value.to(at::kFloat);
            measured[slot] = {floats.numel(), floats.to(at::kDouble).norm().item<double>()};
        }
    });
    return kept;
}

/// NaN equals NaN here, and an infinity equals itself.
double relativeDistance(const at::Tensor& a, const at::Tensor& b) {
    const at::Tensor first = a.to(at::kDouble);
    const at::Tensor gaps = b.to(at::kDouble).sub(first);
    auto distance = gaps.norm().item<double>();
    auto norm = first.norm().item<double>();
    if (!std::isfinite(distance) || !std::isfinite(norm)) {
        const at::Tensor agree = a.eq(b).logical_or(a.isnan().logical_and(b.isnan()));
        distance = at::where(agree, 0, gaps).norm().item<double>();
        norm = first.nan_to_num(0, 0, 0).norm().item<double>();
    }
    return distance == 0 ? 0 : distance / norm;
}

/// The two files may lay one value out differently: flattened, or with its channels last.
double differenceOfValues(const at::Tensor& a, const at::Tensor& other) {
    const at::Tensor b = other.to(a.device()); // each model has chosen its own
    if (a.numel() != b.numel()) {
        return std::numeric_limits<double>::infinity();
    }
    double least = relativeDistance(a.flatten(), b.flatten());
    const at::Tensor first = a.squeeze();
    const at::Tensor second = b.squeeze();
    if (first.sizes() == second.sizes() || first.dim() < 2 || !isDifferent(least)) {
        return least;
    }
    for (const at::Tensor& moved :
         {first.movedim(0, -1), first.movedim(-1, 0), first.transpose(0, 1), first.transpose(-2, -1)}) {
        const bool fits =
            second.dim() > 0 && (moved.size(0) == second.size(0) || moved.size(-1) == second.size(-1));
        least = fits ? std::fmin(least, relativeDistance(moved.flatten(), second.flatten())) : least;
    }
    return least;
}

} // namespace

Pairing compareNetworks(const ComparedNetwork& a, const ComparedNetwork& b, const Progress& progress) {
    progress.report("Running both models");
    TwoRuns runs;
    WatchedRun runOfA(a.network, a.input, progress);
    WatchedRun runOfB(b.network, b.input, progress);
    runOfA.shareIdsWith(runOfB);
    const KeptValues ofA = keepEveryValue(runOfA, a.outline, runs.a);
    const KeptValues ofB = keepEveryValue(runOfB, b.outline, runs.b);
    runs.difference = [&](Slot inA, Slot inB) {
        progress.report("Pairing the layers");
        return differenceOfValues(ofA.at(inA), ofB.at(inB));
    };
    Pairing pairing = pairValues(a.outline, b.outline, runs);
    const auto isNan = [&](const NamedPair& output) {
        return !isDifferent(output.values.difference) && std::isnan(runs.a.at(output.values.a).norm);
    };
    if (pairing.firstDifference() == nullptr && std::ranges::any_of(pairing.outputs, isNan)) {
        throw Error("both models give NaN on this input, which would hide any difference",
                    "Give an input that they can take, as a picture or a .npy file.");
    }
    return pairing;
}

} // namespace loupe
