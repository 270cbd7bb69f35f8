#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"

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

/// Coarse random grids, each enlarged to one cell more than the input and cropped at a random offset.
at::Tensor randomMasks(std::int64_t count, const at::Tensor& input, const at::Generator& random) {
    const Cell cell{(input.size(2) + kMaskCells - 1) / kMaskCells,
                    (input.size(3) + kMaskCells - 1) / kMaskCells};
    std::vector<at::Tensor> grids;
    std::vector<Cell> offsets;
    while (std::ssize(grids) < count) {
        grids.push_back(at::rand({1, 1, kMaskCells, kMaskCells}, random));
        offsets.push_back({at::randint(cell.row, {}, random).item<std::int64_t>(),
                           at::randint(cell.column, {}, random).item<std::int64_t>()});
    }
    std::vector<at::Tensor> masks =
        at::upsample_bilinear2d(at::cat(grids).lt(kShareKept).to(input.options()),
                                {(kMaskCells + 1) * cell.row, (kMaskCells + 1) * cell.column},
                                /*align_corners=*/false)
            .split(1);
    for (std::int64_t index = 0; index < count; ++index) {
        masks[index] = masks[index]
                           .narrow(2, offsets[index].row, input.size(2))
                           .narrow(3, offsets[index].column, input.size(3));
    }
    return at::cat(masks);
}

} // namespace

/// The paper divides by the coverage that is expected. Dividing by each pixel's own has the same limit, and
/// far less noise from the masks themselves.
at::Tensor rise(Attribution& attribution) {
    const at::Tensor& input = attribution.input();
    const at::Generator random = attribution.randomNumbers(at::kCPU);
    const at::Tensor weighted =
        at::zeros({1, 1, input.size(2), input.size(3)}, input.options().dtype(at::kDouble));
    const at::Tensor coverage = weighted.clone();
    at::Tensor masks;
    const auto map = [&] { return weighted.div(coverage.clamp_min(1e-6)).expand_as(input); };
    attribution.accumulate(
        attribution.options().samples > 0 ? attribution.options().samples : kUsualMasks,
        [&](std::int64_t, std::int64_t count) {
            return input.mul(masks = randomMasks(count, input, random));
        },
        [&](std::int64_t, const at::Tensor& batch) {
            const at::Tensor probabilities = attribution.runner().maskWeightsOf(batch);
            weighted.add_(masks.mul(probabilities.view({-1, 1, 1, 1})).sum(0, /*keepdim=*/true));
            coverage.add_(masks.sum(0, /*keepdim=*/true));
        },
        map);
    return map();
}

} // namespace loupe
