#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"

#include <ATen/ops/full.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_nearest2d.h>

namespace loupe {
namespace {

at::Tensor weighedMaps(const at::Tensor& activations, const at::Tensor& weights) {
    return activations.mul(weights).sum(1, /*keepdim=*/true).relu();
}

} // namespace

at::Tensor gradCam(Attribution& attribution) {
    const auto [activations, gradients] = attribution.viewLayer();
    return weighedMaps(activations, gradients.mean({2, 3}, /*keepdim=*/true));
}

at::Tensor hiResCam(Attribution& attribution) {
    const auto [activations, gradients] = attribution.viewLayer();
    return weighedMaps(activations, gradients);
}

at::Tensor layerCam(Attribution& attribution) {
    const auto [activations, gradients] = attribution.viewLayer();
    return weighedMaps(activations, gradients.relu());
}

at::Tensor gradCamPlusPlus(Attribution& attribution) {
    const auto [activations, gradients] = attribution.viewLayer();
    const at::Tensor squares = gradients.square();
    const at::Tensor divisor =
        squares.mul(2).add(activations.sum({2, 3}, /*keepdim=*/true).mul(squares).mul(gradients)).add(1e-6);
    return weighedMaps(activations, squares.div(divisor)
                                        .mul(gradients.relu())
                                        .masked_fill(gradients.le(0), 0)
                                        .sum({2, 3}, /*keepdim=*/true));
}

at::Tensor scoreCam(Attribution& attribution) {
    const Slot value = attribution.layer().output;
    const Grid grid = gridOf(attribution.graph(), value).value();
    at::Tensor activations;
    attribution.observeRun([&](const Node&, Slot slot, const at::Tensor& output) {
        activations = slot == value ? grid.toMaps(output.to(at::kFloat)) : activations;
    });
    const at::Tensor& input = attribution.input();
    const at::Tensor scores = at::full({grid.channels}, -INFINITY, input.options());
    const auto map = [&] { return weighedMaps(activations, scores.softmax(0).view({1, -1, 1, 1})); };
    attribution.accumulate(
        grid.channels,
        [&](std::int64_t first, std::int64_t count) {
            const at::Tensor masks =
                at::upsample_bilinear2d(activations.narrow(1, first, count).transpose(0, 1),
                                        input.sizes().slice(2), /*align_corners=*/true);
            const at::Tensor raised = masks.sub(masks.amin({2, 3}, /*keepdim=*/true));
            return input.mul(raised.div(raised.amax({2, 3}, /*keepdim=*/true).add(1e-8)));
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            scores.narrow(0, first, batch.size(0))
                .copy_(attribution.scoresIn(attribution.runner().logitsOf(batch)));
        },
        map);
    return map();
}

at::Tensor guidedGradCam(Attribution& attribution) {
    const at::Tensor regions =
        at::upsample_nearest2d(gradCam(attribution), attribution.input().sizes().slice(2));
    return guidedBackprop(attribution).mul(regions);
}

} // namespace loupe
