#include "core/engine/attribution/methods/attribution.h"
#include "core/engine/attribution/methods/methods.h"
#include "core/engine/kernels/reused_buffers.h"

#include <ATen/ops/arange.h>

namespace loupe {
namespace {

/// The places of a square that moves over an input, row by row.
class Squares {
public:
    Squares(const at::Tensor& input, std::int64_t window, std::int64_t stride)
        : m_size{input.size(2), input.size(3)}, m_window(window), m_stride(stride),
          m_rows(linesCovered(input, 2)), m_columns(linesCovered(input, 3)) {}

    std::int64_t count() const { return m_rows.size(0) * m_columns.size(0); }

    std::vector<CellRect> rects(std::int64_t first, std::int64_t end) const {
        std::vector<CellRect> rects;
        for (std::int64_t index = first; index < end; ++index) {
            const Cell corner{index / m_columns.size(0) * m_stride, index % m_columns.size(0) * m_stride};
            rects.push_back({corner,
                             {std::min(m_window, m_size.row - corner.row),
                              std::min(m_window, m_size.column - corner.column)}});
        }
        return rects;
    }

    /// [squares, 1, height, width], true inside each.
    at::Tensor masks(std::int64_t first, std::int64_t end) const {
        const at::Tensor indices = at::arange(first, end, m_rows.options().dtype(at::kLong));
        return m_rows.index_select(0, indices.floor_divide(m_columns.size(0)))
            .view({-1, 1, m_size.row, 1})
            .logical_and(m_columns.index_select(0, indices.remainder(m_columns.size(0)))
                             .view({-1, 1, 1, m_size.column}));
    }

    /// For each pixel, the sum of the values of the squares over it.
    at::Tensor spread(const at::Tensor& values) const {
        return m_rows.t().to(at::kFloat).mm(values.view({m_rows.size(0), -1})).mm(m_columns.to(at::kFloat));
    }

private:
    /// [places along the axis, its length]
    at::Tensor linesCovered(const at::Tensor& input, int axis) const {
        const at::TensorOptions whole = input.options().dtype(at::kLong);
        const at::Tensor starts = at::arange(0, input.size(axis) - m_window + m_stride, m_stride, whole);
        const at::Tensor offsets = at::arange(input.size(axis), whole).sub(starts.unsqueeze(1));
        return offsets.ge(0).logical_and(offsets.lt(m_window));
    }

    Cell m_size;
    std::int64_t m_window;
    std::int64_t m_stride;
    at::Tensor m_rows;
    at::Tensor m_columns;
};

} // namespace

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
    const Squares squares(input, window, stride);
    const at::Tensor falls = input.new_zeros({squares.count()});
    const at::Tensor isDone = falls.clone();
    const auto average = [&] {
        return squares.spread(falls).div(squares.spread(isDone).clamp_min(1)).expand_as(input);
    };
    const auto addFalls = [&](std::int64_t first, const at::Tensor& after) {
        const auto before = attribution.scoresIn(attribution.logits()).item<float>();
        falls.narrow(0, first, after.size(0)).copy_(attribution.scoresIn(after).neg().add(before));
        isDone.narrow(0, first, after.size(0)).fill_(1);
    };
    const ReusedBuffers buffers;
    if (const std::unique_ptr<PatchRunner> patches = attribution.runner().patchRunner()) {
        attribution.adoptLogits(patches->unchangedScores());
        // Patches are smaller than whole layers.
        const std::int64_t size = 2 * attribution.runner().batchSizeFor(squares.count());
        for (std::int64_t first = 0; first < squares.count(); first += size) {
            const std::int64_t end = std::min(first + size, squares.count());
            addFalls(first, patches->scoresWithout(squares.rects(first, end)));
            attribution.reportShare(end, squares.count(), average);
        }
        return average();
    }
    attribution.accumulate(
        squares.count(),
        [&](std::int64_t first, std::int64_t count) {
            return input.masked_fill(squares.masks(first, first + count), 0);
        },
        [&](std::int64_t first, const at::Tensor& batch) {
            addFalls(first, attribution.runner().logitsOf(batch));
        },
        average);
    return average();
}

} // namespace loupe
