#include "core/model/kernels/reused_buffers.h"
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
    std::vector<CellRect> squares;
    for (std::int64_t index = 0; index < places(2) * places(3); ++index) {
        const Cell corner{index / places(3) * stride, index % places(3) * stride};
        squares.push_back({corner,
                           {std::min(window, input.size(2) - corner.row),
                            std::min(window, input.size(3) - corner.column)}});
    }
    const auto square = [&](const at::Tensor& of, std::int64_t index) {
        const CellRect& rect = squares[index];
        return of.narrow(2, rect.start.row, rect.size.row).narrow(3, rect.start.column, rect.size.column);
    };
    const at::Tensor drops = at::zeros({1, 1, input.size(2), input.size(3)}, input.options());
    const at::Tensor coverings = drops.clone();
    const auto average = [&] { return drops.div(coverings.clamp_min(1)).expand_as(input); };
    const auto addFalls = [&](std::int64_t first, const at::Tensor& before, const at::Tensor& after) {
        const at::Tensor falls = attribution.scoresIn(before.sub(after));
        for (std::int64_t index = 0; index < falls.size(0); ++index) {
            square(drops, first + index).add_(falls[index]);
            square(coverings, first + index).add_(1);
        }
    };
    if (const std::unique_ptr<PatchRunner> patches = attribution.runner().patchRunner()) {
        attribution.adoptLogits(patches->unchangedScores());
        const ReusedBuffers buffers;
        const std::int64_t size =
            2 * attribution.runner().batchSize(); // patches are smaller than whole layers
        for (std::int64_t first = 0; first < std::ssize(squares); first += size) {
            const std::int64_t end = std::min(first + size, std::ssize(squares));
            addFalls(first, patches->unchangedScores(),
                     patches->scoresWithout({squares.begin() + first, squares.begin() + end}));
            attribution.reportShare(end, std::ssize(squares), average);
        }
        return average();
    }
    attribution.accumulate(
        std::ssize(squares),
        [&](std::int64_t index) {
            at::Tensor covered = input.clone();
            square(covered, index).zero_();
            return covered;
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            addFalls(first, attribution.logits(), attribution.runner().logitsOf(batch));
        },
        average);
    return average();
}

} // namespace loupe
