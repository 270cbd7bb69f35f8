#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/zeros_like.h>

#include <numbers>

namespace loupe {
namespace {

/// Gauss-Legendre's places on [0, 1] and their weights, as Captum: the roots of the Legendre polynomial, by
/// Newton's method.
FloatArray gaussLegendre(std::int64_t count) {
    constexpr int kNewtonSteps = 8;
    const auto degree = static_cast<double>(count);
    FloatArray points{{2, count, 1, 1, 1}, std::vector<float>(2 * count)};
    for (std::int64_t index = 0; index < count; ++index) {
        double root = std::cos(std::numbers::pi * (static_cast<double>(index) + 0.75) / (degree + 0.5));
        double slope = 0;
        for (int step = 0; step < kNewtonSteps; ++step) {
            double value = 1;
            double previous = 0;
            for (std::int64_t lower = 0; lower < count; ++lower) {
                const auto order = static_cast<double>(lower);
                previous =
                    std::exchange(value, ((2 * order + 1) * root * value - order * previous) / (order + 1));
            }
            slope = degree * (root * value - previous) / (root * root - 1);
            root -= value / slope;
        }
        points.values[index] = static_cast<float>((1 + root) / 2);
        points.values[count + index] = static_cast<float>(1 / ((1 - root * root) * slope * slope));
    }
    return points;
}

} // namespace

/// From a baseline of zero, which is the mean colour.
at::Tensor integratedGradients(Attribution& attribution) {
    const at::Tensor& input = attribution.input();
    const at::Tensor points = toTensor(gaussLegendre(attribution.options().steps)).to(input.device());
    const at::Tensor integral = at::zeros_like(input);
    const auto shares = [&] { return integral.mul(input); };
    attribution.accumulate(
        points.size(1),
        [&](std::int64_t first, std::int64_t count) { return input.mul(points[0].narrow(0, first, count)); },
        [&](std::int64_t first, const at::Tensor& batch) {
            integral.add_(attribution.gradientsAt(batch)
                              .mul(points[1].narrow(0, first, batch.size(0)))
                              .sum(0, /*keepdim=*/true));
        },
        shares);
    const at::Tensor blank = attribution.runner().logitsOf(at::zeros_like(input)).cpu();
    attribution.expectedSum = attribution.scoresIn(attribution.logits().sub(blank)).item<double>();
    return shares();
}

} // namespace loupe
