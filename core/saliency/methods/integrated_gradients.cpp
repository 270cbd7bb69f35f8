#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

#include <ATen/ops/zeros_like.h>

#include <numbers>

namespace loupe {
namespace {

struct QuadraturePoint {
    double place;
    double weight;
};

/// Gauss-Legendre on [0, 1], as Captum: the roots of the Legendre polynomial, by Newton's method.
std::vector<QuadraturePoint> gaussLegendre(std::int64_t count) {
    constexpr int kNewtonSteps = 8;
    const auto degree = static_cast<double>(count);
    std::vector<QuadraturePoint> points;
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
        points.push_back({(1 + root) / 2, 1 / ((1 - root * root) * slope * slope)});
    }
    return points;
}

} // namespace

/// From a baseline of zero, which is the mean colour.
at::Tensor integratedGradients(Attribution& attribution) {
    const std::vector<QuadraturePoint> points = gaussLegendre(attribution.options().steps);
    const at::Tensor& input = attribution.input();
    const at::Tensor integral = at::zeros_like(input);
    const auto shares = [&] { return integral.mul(input); };
    attribution.accumulate(
        std::ssize(points), [&](std::int64_t step) { return input.mul(points[step].place); },
        [&](std::int64_t first, const at::Tensor& batch) {
            const at::Tensor gradients = attribution.gradientsAt(batch);
            for (std::int64_t index = 0; index < batch.size(0); ++index) {
                integral.add_(gradients[index], points[first + index].weight);
            }
        },
        shares);
    const at::Tensor blank = attribution.runner().logitsOf(at::zeros_like(input));
    attribution.expectedSum = attribution.scoresIn(attribution.logits().sub(blank)).item<double>();
    return shares();
}

} // namespace loupe
