#include "core/engine/kernels/winograd.h"

#include "core/base/vectorised.h"
#include "core/engine/kernels/fused_layer.h"
#include "core/engine/kernels/intra_op.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/kron.h>
#include <ATen/ops/tensor.h>

#include <array>

namespace loupe {
namespace {

constexpr std::int64_t kLongestLine = 6;
using Line = std::array<const float*, kLongestLine>;

/// From the pixels of a line to its points, each `pitch` apart.
LOUPE_VECTORISED void toPoints(std::int64_t tileSide, const Line& pixels, std::int64_t channels, float* out,
                               std::int64_t pitch) {
    const float* a = pixels[0];
    const float* b = pixels[1];
    const float* c = pixels[2];
    const float* d = pixels[3];
    const float* e = pixels[4];
    const float* f = pixels[5];
    if (tileSide == 2) {
#pragma omp simd
        for (std::int64_t at = 0; at < channels; ++at) {
            out[at] = a[at] - c[at];
            out[pitch + at] = b[at] + c[at];
            out[(2 * pitch) + at] = c[at] - b[at];
            out[(3 * pitch) + at] = b[at] - d[at];
        }
        return;
    }
#pragma omp simd
    for (std::int64_t at = 0; at < channels; ++at) {
        const float evenAtOne = e[at] - (4 * c[at]);
        const float oddAtOne = d[at] - (4 * b[at]);
        const float evenAtTwo = e[at] - c[at];
        const float oddAtTwo = 2 * (d[at] - b[at]);
        const float last = (4 * b[at]) - (5 * d[at]) + f[at];
        out[at] = (4 * a[at]) - (5 * c[at]) + e[at];
        out[pitch + at] = evenAtOne + oddAtOne;
        out[(2 * pitch) + at] = evenAtOne - oddAtOne;
        out[(3 * pitch) + at] = evenAtTwo + oddAtTwo;
        out[(4 * pitch) + at] = evenAtTwo - oddAtTwo;
        out[(5 * pitch) + at] = last;
    }
}

/// From the points of a line, `step` apart, to its outputs, `pitch` apart.
LOUPE_VECTORISED void toOutputs(std::int64_t tileSide, const float* points, std::int64_t step,
                                std::int64_t channels, float* out, std::int64_t pitch) {
    const auto point = [=](std::int64_t place, std::int64_t at) { return points[(place * step) + at]; };
    if (tileSide == 2) {
#pragma omp simd
        for (std::int64_t at = 0; at < channels; ++at) {
            out[at] = point(0, at) + point(1, at) + point(2, at);
            out[pitch + at] = point(1, at) - point(2, at) - point(3, at);
        }
        return;
    }
#pragma omp simd
    for (std::int64_t at = 0; at < channels; ++at) {
        const float evenAtOne = point(1, at) + point(2, at);
        const float oddAtOne = point(1, at) - point(2, at);
        const float evenAtTwo = point(3, at) + point(4, at);
        const float oddAtTwo = point(3, at) - point(4, at);
        out[at] = point(0, at) + evenAtOne + evenAtTwo;
        out[pitch + at] = oddAtOne + (2 * oddAtTwo);
        out[(2 * pitch) + at] = evenAtOne + (4 * evenAtTwo);
        out[(3 * pitch) + at] = oddAtOne + (8 * oddAtTwo) + point(5, at);
    }
}

/// [points, 3]: from the taps of a line to its points, which lie at 0, ±1, ±2 for the large tiles, and
/// infinity.
at::Tensor tapsToPoints(std::int64_t tileSide) {
    return (tileSide == 2
                ? at::tensor({2, 0, 0, 1, 1, 1, 1, -1, 1, 0, 0, 2}).div(2.0)
                : at::tensor({6, 0, 0, -4, -4, -4, -4, 4, -4, 1, 2, 4, 1, -2, 4, 0, 0, 24}).div(24.0))
        .view({-1, 3});
}

/// Large tiles would overhang a small image, and their points hold four times the weights.
std::int64_t tileSideFor(const at::Tensor& weights, std::int64_t pixels) {
    constexpr std::int64_t kFewestPixels = 20L * 20;
    constexpr std::int64_t kMostWeights = 256L * 256 * 9;
    return pixels >= kFewestPixels && weights.numel() <= kMostWeights ? 4 : 2;
}

/// Counted through the batch.
struct Tiles {
    Cell image;
    std::int64_t side;
    Cell grid{(image.row + side - 1) / side, (image.column + side - 1) / side};

    /// Calls `take(place, pixel)` over a square that starts `margin` outside the tile. A pixel beyond the
    /// image's edge is -1.
    template <class Take>
    void forEachPixel(std::int64_t tile, std::int64_t margin, Take take) const {
        const std::int64_t top = tile / grid.column / grid.row * image.row;
        const Cell corner{(tile / grid.column % grid.row * side) - margin,
                          (tile % grid.column * side) - margin};
        for (std::int64_t row = 0; row < side + (2 * margin); ++row) {
            for (std::int64_t column = 0; column < side + (2 * margin); ++column) {
                const Cell cell{corner.row + row, corner.column + column};
                take(Cell{row, column},
                     isWithin(cell, image) ? ((top + cell.row) * image.column) + cell.column : -1);
            }
        }
    }
};

/// One thread's buffers, for a block of tiles.
class TileBlock {
public:
    static constexpr std::int64_t mostTiles(std::int64_t side) {
        return (side == 2 ? 9 : 4) * PackedMatrix::kTileRows;
    }

    TileBlock(const at::Tensor& input, const Tiles& tiles, const std::vector<PackedMatrix>& weights)
        : m_values(input.const_data_ptr<float>()), m_tiles(tiles), m_weights(weights), m_line(tiles.side + 2),
          m_channels(input.size(3)), m_width(weights.front().width()),
          m_pointStep((mostTiles(tiles.side) * m_channels) + 16),
          m_productStep((mostTiles(tiles.side) * weights.front().pitch()) + 16),
          m_room(at::empty({m_line * m_line * (m_pointStep + m_productStep + m_channels + (2 * m_width))},
                           at::kFloat)),
          m_points(m_room.mutable_data_ptr<float>()), m_products(m_points + (m_line * m_line * m_pointStep)),
          m_lines(m_products + (m_line * m_line * m_productStep)), m_zeros(m_channels) {}

    void multiply(std::int64_t first, std::int64_t count) {
        for (std::int64_t tile = 0; tile < count; ++tile) {
            transform(first + tile, m_points + (tile * m_channels));
        }
        std::vector<const float*> sources(count);
        for (std::int64_t point = 0; point < m_line * m_line; ++point) {
            for (std::int64_t tile = 0; tile < count; ++tile) {
                sources[tile] = m_points + (point * m_pointStep) + (tile * m_channels);
            }
            m_weights[point].multiplyInto(m_products + (point * m_productStep), sources);
        }
    }

    /// [row, column, width] of one of the tiles last multiplied.
    const float* outputsOf(std::int64_t tile) const {
        const float* products = m_products + (tile * m_weights.front().pitch());
        float* outputs = m_lines + (m_line * m_line * m_width);
        for (std::int64_t column = 0; column < m_line; ++column) {
            toOutputs(m_tiles.side, products + (column * m_productStep), m_line * m_productStep, m_width,
                      m_lines + (column * m_width), m_line * m_width);
        }
        for (std::int64_t row = 0; row < m_tiles.side; ++row) {
            toOutputs(m_tiles.side, m_lines + (row * m_line * m_width), m_width, m_width,
                      outputs + (row * m_tiles.side * m_width), m_width);
        }
        return outputs;
    }

private:
    void transform(std::int64_t tile, float* points) const {
        std::array<Line, kLongestLine> rows{};
        m_tiles.forEachPixel(tile, 1, [&](Cell place, std::int64_t pixel) {
            rows[place.row][place.column] = pixel < 0 ? m_zeros.data() : m_values + (pixel * m_channels);
        });
        for (std::int64_t row = 0; row < m_line; ++row) {
            toPoints(m_tiles.side, rows[row], m_channels, m_lines + (row * m_line * m_channels), m_channels);
        }
        for (std::int64_t column = 0; column < m_line; ++column) {
            Line down{};
            for (std::int64_t row = 0; row < m_line; ++row) {
                down[row] = m_lines + (((row * m_line) + column) * m_channels);
            }
            toPoints(m_tiles.side, down, m_channels, points + (column * m_pointStep), m_line * m_pointStep);
        }
    }

    const float* m_values;
    const Tiles& m_tiles;
    const std::vector<PackedMatrix>& m_weights;
    std::int64_t m_line; ///< points across a tile
    std::int64_t m_channels;
    std::int64_t m_width;
    std::int64_t m_pointStep;
    std::int64_t m_productStep;
    at::Tensor m_room;
    float* m_points;   ///< [point, tile, channel]
    float* m_products; ///< [point, tile, pitch]
    float* m_lines;
    std::vector<float> m_zeros;
};

} // namespace

Winograd::Winograd(const at::Tensor& weights, std::int64_t pixels)
    : m_tileSide(tileSideFor(weights, pixels)) {
    const at::Tensor line = tapsToPoints(m_tileSide);
    const at::Tensor taps = weights.permute({2, 3, 1, 0}).reshape({9, -1}).contiguous();
    for (const at::Tensor& shares : at::kron(line, line).split(line.size(0))) {
        for (const at::Tensor& point : shares.mm(taps).unbind()) {
            m_points.emplace_back(point.const_data_ptr<float>(), weights.size(1), weights.size(0),
                                  weights.size(0), 1, 1);
        }
    }
}

at::Tensor Winograd::convolve(const at::Tensor& input, const float* bias, const float* shortcut,
                              bool rectifies) const {
    const std::int64_t width = m_points.front().width();
    const Tiles tiles{{input.size(1), input.size(2)}, m_tileSide};
    at::Tensor output = at::empty({input.size(0), input.size(1), input.size(2), width}, at::kFloat);
    auto* out = output.mutable_data_ptr<float>();
    const auto convolveBlock = [&](std::int64_t first, std::int64_t end) {
        TileBlock block(input, tiles, m_points);
        block.multiply(first, end - first);
        for (std::int64_t tile = first; tile < end; ++tile) {
            const float* sums = block.outputsOf(tile - first);
            tiles.forEachPixel(tile, 0, [&](Cell place, std::int64_t pixel) {
                if (pixel >= 0) {
                    finishRow(sums + (((place.row * m_tileSide) + place.column) * width), bias,
                              shortcut == nullptr ? nullptr : shortcut + (pixel * width), rectifies, width,
                              out + (pixel * width));
                }
            });
        }
    };
    shareBlocks(input.size(0) * tiles.grid.row * tiles.grid.column, PackedMatrix::kTileRows,
                TileBlock::mostTiles(m_tileSide), convolveBlock);
    return output;
}

} // namespace loupe
