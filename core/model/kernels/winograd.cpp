#include "core/model/kernels/winograd.h"

#include "core/base/vectorised.h"
#include "core/model/kernels/fused_layer.h"
#include "core/model/kernels/intra_op.h"

#include <ATen/ops/empty.h>

#include <array>

namespace loupe {
namespace {

constexpr std::int64_t kPoints = 16;
constexpr std::int64_t kTilesAtOnce = 9 * PackedMatrix::kTileRows;
/// How much of each of a line's four points goes into its two outputs.
constexpr std::array<std::array<float, 4>, 2> kShares{{{1, 1, 1, 0}, {0, 1, -1, -1}}};

/// From four pixels of a line to its four points, each `pitch` apart.
LOUPE_VECTORISED void transformLine(const std::array<const float*, 4>& pixels, std::int64_t channels,
                                    float* points, std::int64_t pitch) {
    const float* a = pixels[0];
    const float* b = pixels[1];
    const float* c = pixels[2];
    const float* d = pixels[3];
#pragma omp simd
    for (std::int64_t at = 0; at < channels; ++at) {
        points[at] = a[at] - c[at];
        points[pitch + at] = b[at] + c[at];
        points[(2 * pitch) + at] = c[at] - b[at];
        points[(3 * pitch) + at] = b[at] - d[at];
    }
}

LOUPE_VECTORISED void addShare(const float* product, float share, std::int64_t width, float* sum) {
#pragma omp simd
    for (std::int64_t at = 0; at < width; ++at) {
        sum[at] += share * product[at];
    }
}

/// One thread's buffers, for a block of tiles.
class TileBlock {
public:
    TileBlock(const at::Tensor& input, std::int64_t width)
        : m_values(input.const_data_ptr<float>()), m_size{input.size(1), input.size(2)},
          m_channels(input.size(3)), m_width(width), m_pitch((kTilesAtOnce * m_channels) + 16),
          m_room(at::empty({(kPoints * (m_pitch + m_channels)) + (4 * kTilesAtOnce * width)}, at::kFloat)),
          m_points(m_room.mutable_data_ptr<float>()), m_lines(m_points + (kPoints * m_pitch)),
          m_sums(m_lines + (kPoints * m_channels)), m_zeros(m_channels) {}

    static std::int64_t tilesIn(const at::Tensor& input) {
        return input.size(0) * ((input.size(1) + 1) / 2) * ((input.size(2) + 1) / 2);
    }

    /// Counted through the batch. -1 beyond the image's edge.
    std::int64_t pixelOf(std::int64_t tile, Cell offset) const {
        const Cell tiles{(m_size.row + 1) / 2, (m_size.column + 1) / 2};
        const Cell cell{(tile / tiles.column % tiles.row * 2) + offset.row,
                        (tile % tiles.column * 2) + offset.column};
        return isWithin(cell, m_size)
                   ? (((tile / tiles.column / tiles.row * m_size.row) + cell.row) * m_size.column) +
                         cell.column
                   : -1;
    }

    /// Returns the sums [tile, 2, 2, width].
    const float* compute(std::int64_t first, std::int64_t count, const std::vector<PackedMatrix>& weights) {
        for (std::int64_t tile = 0; tile < count; ++tile) {
            transform(first + tile, m_points + (tile * m_channels));
        }
        std::fill_n(m_sums, 4 * count * m_width, 0.0F);
        std::vector<const float*> sources(count);
        for (std::int64_t point = 0; point < kPoints; ++point) {
            for (std::int64_t tile = 0; tile < count; ++tile) {
                sources[tile] = m_points + (point * m_pitch) + (tile * m_channels);
            }
            const float* product = weights[point].multiply(sources);
            for (std::int64_t output = 0; output < 4 * count; ++output) {
                if (const float share = kShares[output / 2 % 2][point / 4] * kShares[output % 2][point % 4];
                    share != 0) {
                    addShare(product + (output / 4 * weights[point].pitch()), share, m_width,
                             m_sums + (output * m_width));
                }
            }
        }
        return m_sums;
    }

private:
    void transform(std::int64_t tile, float* points) const {
        for (std::int64_t row = 0; row < 4; ++row) {
            std::array<const float*, 4> pixels{};
            for (std::int64_t column = 0; column < 4; ++column) {
                const std::int64_t pixel = pixelOf(tile, {row - 1, column - 1});
                pixels[column] = pixel < 0 ? m_zeros.data() : m_values + (pixel * m_channels);
            }
            transformLine(pixels, m_channels, m_lines + (4 * row * m_channels), m_channels);
        }
        for (std::int64_t column = 0; column < 4; ++column) {
            const float* top = m_lines + (column * m_channels);
            transformLine({top, top + (4 * m_channels), top + (8 * m_channels), top + (12 * m_channels)},
                          m_channels, points + (column * m_pitch), 4 * m_pitch);
        }
    }

    const float* m_values;
    Cell m_size;
    std::int64_t m_channels;
    std::int64_t m_width;
    std::int64_t m_pitch;
    at::Tensor m_room;
    float* m_points; ///< [point, tile, channel]
    float* m_lines;
    float* m_sums;
    std::vector<float> m_zeros;
};

std::array<at::Tensor, 4> transformTaps(const at::Tensor& taps) {
    const at::Tensor outer = taps[0].add(taps[2]);
    return {taps[0], outer.add(taps[1]).mul_(0.5), outer.sub(taps[1]).mul_(0.5), taps[2]};
}

} // namespace

Winograd::Winograd(const at::Tensor& weights) {
    for (const at::Tensor& row : transformTaps(weights.permute({2, 3, 0, 1}).contiguous())) {
        for (const at::Tensor& point : transformTaps(row)) {
            m_points.emplace_back(point.const_data_ptr<float>(), point.size(1), point.size(0),
                                  point.stride(1), point.stride(0), 1);
        }
    }
}

at::Tensor Winograd::convolve(const at::Tensor& input, const float* bias, const float* shortcut,
                              bool rectifies) const {
    const std::int64_t width = m_points.front().width();
    at::Tensor output = at::empty({input.size(0), input.size(1), input.size(2), width}, at::kFloat);
    auto* out = output.mutable_data_ptr<float>();
    shareBlocks(TileBlock::tilesIn(input), PackedMatrix::kTileRows, kTilesAtOnce,
                [&](std::int64_t first, std::int64_t end) {
                    TileBlock block(input, width);
                    const float* sums = block.compute(first, end - first, m_points);
                    for (std::int64_t index = 0; index < 4 * (end - first); ++index) {
                        if (const std::int64_t pixel =
                                block.pixelOf(first + (index / 4), {index / 2 % 2, index % 2});
                            pixel >= 0) {
                            finishRow(sums + (index * width), bias,
                                      shortcut == nullptr ? nullptr : shortcut + (pixel * width), rectifies,
                                      width, out + (pixel * width));
                        }
                    }
                });
    return output;
}

} // namespace loupe
