#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/zeros.h>

namespace loupe {
namespace {

constexpr std::int64_t kUsualMasks = 1000;
constexpr std::int64_t kMaskCells = 7;
constexpr double kShareKept = 0.5;

/// A coarse random grid, enlarged to one cell more than the input and cropped at a random offset.
at::Tensor randomMask(std::int64_t height, std::int64_t width, const at::Generator& random) {
    const Shape cell{(height + kMaskCells - 1) / kMaskCells, (width + kMaskCells - 1) / kMaskCells};
    const at::Tensor grid = at::rand({1, 1, kMaskCells, kMaskCells}, random).lt(kShareKept).to(at::kFloat);
    const auto top = at::randint(cell[0], {}, random).item<std::int64_t>();
    const auto left = at::randint(cell[1], {}, random).item<std::int64_t>();
    return at::upsample_bilinear2d(grid, {(kMaskCells + 1) * cell[0], (kMaskCells + 1) * cell[1]},
                                   /*align_corners=*/false)
        .narrow(2, top, height)
        .narrow(3, left, width);
}

} // namespace

/// The paper divides by the coverage that is expected. Dividing by each pixel's own has the same limit, and
/// far less noise from the masks themselves.
at::Tensor rise(Attribution& attribution) {
    const at::Tensor& input = attribution.input();
    const at::Generator random = attribution.randomNumbers();
    const at::Tensor weighted =
        at::zeros({1, 1, input.size(2), input.size(3)}, input.options().dtype(at::kDouble));
    const at::Tensor coverage = weighted.clone();
    std::vector<at::Tensor> masks;
    const auto map = [&] { return weighted.div(coverage.clamp_min(1e-6)).expand_as(input); };
    attribution.accumulate(
        attribution.options().samples > 0 ? attribution.options().samples : kUsualMasks,
        [&](std::int64_t) {
            return input.mul(
                masks.emplace_back(randomMask(input.size(2), input.size(3), random).to(input.device())));
        },
        [&](std::int64_t, const at::Tensor& batch) {
            const Runner& runner = attribution.runner();
            const at::Tensor probabilities =
                runner.probabilitiesOf(runner.logitsOf(batch)).select(1, attribution.target());
            const at::Tensor used = at::cat(std::exchange(masks, {}));
            weighted.add_(used.mul(probabilities.view({-1, 1, 1, 1})).sum(0, /*keepdim=*/true));
            coverage.add_(used.sum(0, /*keepdim=*/true));
        },
        map);
    return map();
}

} // namespace loupe
