#include "core/model/passes/passes.h"
#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

#include <ATen/ops/randn.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

constexpr std::int64_t kUsualNoisySamples = 50;

at::Tensor gradientThroughRelus(Attribution& attribution, Graph (*change)(Graph)) {
    if (countRelus(attribution.graph()) == 0) {
        attribution.warnings.emplace_back(
            "The model has no ReLU to guide, so this map is the plain gradient.");
    }
    return attribution.inputGradient(change(attribution.graph()));
}

} // namespace

at::Tensor gradient(Attribution& attribution) {
    return attribution.inputGradient(attribution.graph());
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
    const at::Generator random = attribution.randomNumbers();
    const at::Tensor sum = at::zeros_like(input);
    std::int64_t done = 0;
    const auto mean = [&] { return sum.div(done); };
    attribution.accumulate(
        options.samples > 0 ? options.samples : kUsualNoisySamples,
        [&](std::int64_t) {
            return input.add(at::randn(input.sizes(), random).mul(spread).to(input.device()));
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            sum.add_(attribution.gradientsAt(batch).sum(0, /*keepdim=*/true));
            done = first + batch.size(0);
        },
        mean);
    return mean();
}

} // namespace loupe
