#include "core/engine/attribution/gauss_legendre.h"
#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/zeros_like.h>

namespace loupe {

/// From a baseline of zero, which is the mean colour.
at::Tensor integratedGradients(Attribution& attribution) {
    const at::Tensor& input = attribution.input();
    const at::Tensor points =
        toTensor(gaussLegendre(attribution.options().steps)).view({2, -1, 1, 1, 1}).to(input.device());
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
