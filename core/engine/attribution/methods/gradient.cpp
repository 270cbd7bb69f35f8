#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/passes/passes.h"

#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

constexpr std::int64_t kUsualNoisySamples = 50;

at::Tensor gradientThroughRelus(Attribution& attribution, Graph (*change)(Graph)) {
    if (countRelus(attribution.graph()) == 0) {
        attribution.warnings.emplace_back(
            "The model has no ReLU to guide, so this map is the plain gradient.");
    }
    return attribution.inputGradient(change);
}

} // namespace

at::Tensor gradient(Attribution& attribution) {
    return attribution.inputGradient();
}

at::Tensor inputTimesGradient(Attribution& attribution) {
    return gradient(attribution).mul(attribution.input());
}

at::Tensor guidedBackprop(Attribution& attribution) {
    return gradientThroughRelus(attribution, withGuidedRelus);
}

at::Tensor deconvolution(Attribution& attribution) {
    return gradientThroughRelus(attribution, withDeconvolvingRelus);
}

at::Tensor smoothGrad(Attribution& attribution) {
    const SaliencyOptions& options = attribution.options();
    const at::Tensor& input = attribution.input();
    const double spread =
        input.max().sub(input.min()).item<double>() * static_cast<double>(options.noise) / 100;
    const at::Generator random = attribution.randomNumbers(input.device());
    const at::Tensor sum = at::zeros_like(input);
    std::int64_t done = 0;
    const auto mean = [&] { return sum.div(done); };
    attribution.accumulate(
        options.samples > 0 ? options.samples : kUsualNoisySamples,
        [&](std::int64_t, std::int64_t count) {
            const at::Tensor noise = input.new_empty({count, input.size(1), input.size(2), input.size(3)});
            for (const at::Tensor& sample :
                 noise.unbind()) { // one by one, so that the batch size changes no draw
                sample.normal_(0, 1, random);
            }
            return noise.mul_(spread).add_(input);
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            sum.add_(attribution.gradientsAt(batch).sum(0, /*keepdim=*/true));
            done = first + batch.size(0);
        },
        mean);
    return mean();
}

} // namespace loupe
