#include "core/saliency/methods/attribution.h"
#include "core/saliency/methods/methods.h"

#include <ATen/ops/zeros.h>

namespace loupe {

/// As Captum: the last window of a row is clipped by the edge, and overlapping windows are averaged.
at::Tensor occlusion(Attribution& attribution) {
    const at::Tensor& input = attribution.input();
    const std::int64_t shortSide = std::min(input.size(2), input.size(3));
    const SaliencyOptions& options = attribution.options();
    const std::int64_t window =
        options.window > 0 ? options.window
                           : std::min(shortSide, std::max({shortSide / 7, options.stride, std::int64_t{1}}));
    const std::int64_t stride = options.stride > 0 ? options.stride : std::max<std::int64_t>(window / 2, 1);
    if (window > shortSide) {
        throw Error(fmt::format("the window of {} pixels is larger than the input of {} × {}", window,
                                input.size(3), input.size(2)),
                    "Use a smaller window.");
    }
    if (stride > window) {
        throw Error(
            fmt::format(
                "the stride of {} is larger than the window of {}, so some pixels would never be covered",
                stride, window),
            "Use a smaller stride.");
    }
    const auto places = [&](int axis) { return (input.size(axis) - window + stride - 1) / stride + 1; };
    const auto square = [&](const at::Tensor& of, std::int64_t index) {
        const std::int64_t top = index / places(3) * stride;
        const std::int64_t left = index % places(3) * stride;
        return of.slice(2, top, top + window).slice(3, left, left + window);
    };
    const at::Tensor drops = at::zeros({1, 1, input.size(2), input.size(3)}, input.options());
    const at::Tensor coverings = drops.clone();
    const auto average = [&] { return drops.div(coverings.clamp_min(1)).expand_as(input); };
    attribution.accumulate(
        places(2) * places(3),
        [&](std::int64_t index) {
            at::Tensor covered = input.clone();
            square(covered, index).zero_();
            return covered;
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            const at::Tensor falls =
                attribution.scoresIn(attribution.logits().sub(attribution.runner().logitsOf(batch)));
            for (std::int64_t index = 0; index < batch.size(0); ++index) {
                square(drops, first + index).add_(falls[index]);
                square(coverings, first + index).add_(1);
            }
        },
        average);
    return average();
}

} // namespace loupe
