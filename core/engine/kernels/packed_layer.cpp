#include "core/engine/kernels/packed_layer.h"

#include "core/engine/kernels/intra_op.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/threshold_backward.h>

#include <array>
#include <utility>

namespace loupe {
namespace {

constexpr std::int64_t kFewestChannels = 16;

/// Calls `take(first, end)` on nearly equal blocks of whole tiles.
template <class Take>
void forEachBlock(std::int64_t first, std::int64_t end, Take take) {
    constexpr std::int64_t kTile = PackedMatrix::kTileRows;
    for (std::int64_t blocks = (end - first + PackedMatrix::kMostRows - 1) / PackedMatrix::kMostRows;
         first < end; --blocks) {
        const std::int64_t rows =
            std::min(end - first, (((end - first) / blocks) + kTile - 1) / kTile * kTile);
        take(first, first + rows);
        first += rows;
    }
}

PackedMatrix packedByTaps(const at::Tensor& weights) {
    const at::Tensor byTaps = weights.permute({0, 2, 3, 1}).contiguous();
    return {byTaps.const_data_ptr<float>(),  byTaps.numel() / byTaps.size(0),  byTaps.size(0), 1,
            byTaps.numel() / byTaps.size(0), weights.size(2) * weights.size(3)};
}

} // namespace

PackedLayer::PackedLayer(const at::Tensor& weights, const at::Tensor& bias, ConvolutionGeometry geometry,
                         bool rectifies)
    : FusedLayer(geometry, rectifies), m_inputs(weights.size(1)),
      m_bias(bias.defined() ? bias.contiguous() : bias), m_zeros(m_inputs), m_forward(packedByTaps(weights)) {
    if (geometry.size == Cell{3, 3} && geometry.stride == Cell{1, 1} && geometry.padding == Cell{1, 1} &&
        geometry.dilation == Cell{1, 1} && std::min(weights.size(0), m_inputs) >= kFewestChannels) {
        m_threeByThree = weights;
    }
}

at::Tensor PackedLayer::multiplyPixels(const PackedMatrix& weights, std::int64_t count,
                                       const Locate& locate) const {
    const std::int64_t width = m_forward.width();
    at::Tensor pixels = at::empty({count, width}, at::kFloat);
    auto* out = pixels.mutable_data_ptr<float>();
    const float* bias = m_bias.defined() ? m_bias.const_data_ptr<float>() : nullptr;
    shareBlocks(
        count, PackedMatrix::kTileRows, PackedMatrix::kMostRows, [&](std::int64_t first, std::int64_t end) {
            thread_local std::vector<const float*> sources;
            std::array<const float*, PackedMatrix::kMostRows> shortcuts{};
            sources.clear();
            for (std::int64_t pixel = first; pixel < end; ++pixel) {
                shortcuts[pixel - first] = locate(pixel, sources);
            }
            std::ranges::replace(sources, nullptr, m_zeros.data());
            const float* product = weights.multiply(sources);
            for (std::int64_t pixel = first; pixel < end; ++pixel, product += m_forward.pitch()) {
                finishRow(product, bias, shortcuts[pixel - first], m_rectifies, width, out + (pixel * width));
            }
        });
    return pixels;
}

at::Tensor PackedLayer::forwardByLines(const at::Tensor& input, Cell outputs, const float* shortcuts) const {
    const auto [down, across] = m_geometry.padding;
    const at::Tensor padded = at::constant_pad_nd(input, {0, 0, across, across, down, down}).contiguous();
    const auto* values = padded.const_data_ptr<float>();
    const std::int64_t lineSize = padded.size(2) * m_inputs;
    const std::int64_t imageSize = padded.size(1) * lineSize;
    return multiplyPixels(
        m_forward.inParts(m_geometry.size.row), input.size(0) * outputs.row * outputs.column,
        [&](std::int64_t pixel, std::vector<const float*>& sources) {
            const std::int64_t line = pixel / outputs.column;
            const float* corner = values + (line / outputs.row * imageSize) +
                                  (line % outputs.row * m_geometry.stride.row * lineSize) +
                                  (pixel % outputs.column * m_geometry.stride.column * m_inputs);
            for (std::int64_t row = 0; row < m_geometry.size.row; ++row) {
                sources.push_back(corner + (row * m_geometry.dilation.row * lineSize));
            }
            return shortcuts == nullptr ? nullptr : shortcuts + (pixel * m_forward.width());
        });
}

at::Tensor PackedLayer::forward(const at::Tensor& input, const at::Tensor& shortcut) const {
    const Cell inputs{input.size(1), input.size(2)};
    const Cell outputs = m_geometry.outputsFor(inputs);
    const Shape shape{input.size(0), outputs.row, outputs.column, m_forward.width()};
    TORCH_CHECK(input.size(3) == m_inputs &&
                    (!shortcut.defined() || shortcut.sizes() == at::IntArrayRef(shape)),
                "its input has another shape");
    const auto* values = input.const_data_ptr<float>();
    const float* shortcuts = shortcut.defined() ? shortcut.const_data_ptr<float>() : nullptr;
    if (suitsWinograd(input)) {
        return m_winograd.get([&] { return Winograd(m_threeByThree, inputs.row * inputs.column); })
            .convolve(input, m_bias.defined() ? m_bias.const_data_ptr<float>() : nullptr, shortcuts,
                      m_rectifies);
    }
    if (m_inputs < kFewestChannels && m_geometry.dilation.column == 1) {
        return forwardByLines(input, outputs, shortcuts).view(shape);
    }
    return computePixels(
               shape[0] * shape[1] * shape[2],
               [&](std::int64_t pixel, std::vector<const float*>& sources) {
                   const std::int64_t line = pixel / outputs.column;
                   const float* image = values + (line / outputs.row * inputs.row * inputs.column * m_inputs);
                   m_geometry.forEachTap({line % outputs.row, pixel % outputs.column}, [&](Cell tap) {
                       sources.push_back(isWithin(tap, inputs)
                                             ? image + (((tap.row * inputs.column) + tap.column) * m_inputs)
                                             : nullptr);
                   });
                   return shortcuts == nullptr ? nullptr : shortcuts + (pixel * shape[3]);
               })
        .view(shape);
}

std::pair<at::Tensor, at::Tensor> PackedLayer::backwardByWinograd(const at::Tensor& gradient,
                                                                  const at::Tensor& output) const {
    const at::Tensor gated = m_rectifies ? at::threshold_backward(gradient, output, 0) : gradient;
    return {m_winogradBackward
                .get([&] {
                    return Winograd(m_threeByThree.transpose(0, 1).flip({2, 3}),
                                    gradient.size(1) * gradient.size(2));
                })
                .convolve(gated, nullptr, nullptr, false),
            gated};
}

void PackedLayer::addShares(const float* shares, Cell output, float* image, Cell size) const {
    // Taps that lie side by side are added as one run.
    const std::int64_t run = m_geometry.dilation.column == 1 ? m_geometry.size.column : 1;
    ConvolutionGeometry runs = m_geometry;
    runs.size.column /= run;
    runs.forEachTap(output, [&](Cell start) {
        const std::int64_t first = std::max<std::int64_t>(start.column, 0);
        const std::int64_t end = std::min(start.column + run, size.column);
        if (start.row >= 0 && start.row < size.row && first < end) {
            addRow(shares + ((first - start.column) * m_inputs), (end - first) * m_inputs,
                   image + (((start.row * size.column) + first) * m_inputs));
        }
        shares += run * m_inputs;
    });
}

/// Each output pixel's gradient times the weights gives a share for each of its taps, which is added where
/// the tap lies.
std::pair<at::Tensor, at::Tensor> PackedLayer::backward(const at::Tensor& gradient, const at::Tensor& output,
                                                        Cell inputSize) const {
    if (suitsWinograd(gradient)) {
        return backwardByWinograd(gradient, output);
    }
    const PackedMatrix& weights = m_transposed.get([this] { return m_forward.transposed(); });
    const Cell outputs{gradient.size(1), gradient.size(2)};
    const std::int64_t width = m_forward.width();
    const std::int64_t imageSize = inputSize.row * inputSize.column * m_inputs;
    const bool isPointwise =
        m_geometry.taps() == 1 && m_geometry.stride == Cell{1, 1} && outputs == inputSize;
    const at::Tensor gated = m_rectifies ? at::empty_like(gradient) : gradient;
    const at::Tensor result =
        at::empty({gradient.size(0), inputSize.row, inputSize.column, m_inputs}, at::kFloat);
    const auto* given = gradient.const_data_ptr<float>();
    const float* made = m_rectifies ? output.const_data_ptr<float>() : nullptr;
    auto* passed = gated.mutable_data_ptr<float>();
    auto* sums = result.mutable_data_ptr<float>();
    const auto scatter = [&](std::int64_t pixel, const float* shares) {
        if (isPointwise) {
            return void(std::copy_n(shares, m_inputs, sums + (pixel * m_inputs)));
        }
        const std::int64_t line = pixel / outputs.column;
        addShares(shares, {line % outputs.row, pixel % outputs.column},
                  sums + (line / outputs.row * imageSize), inputSize);
    };
    const auto passBack = [&](std::int64_t first, std::int64_t end) {
        if (m_rectifies) {
            gateRow(given + (first * width), made + (first * width), (end - first) * width,
                    passed + (first * width));
        }
        std::vector<const float*> sources(end - first);
        for (std::int64_t pixel = first; pixel < end; ++pixel) {
            sources[pixel - first] = passed + (pixel * width);
        }
        const float* shares = weights.multiply(sources);
        for (std::int64_t pixel = first; pixel < end; ++pixel) {
            scatter(pixel, shares + ((pixel - first) * weights.pitch()));
        }
    };
    if (isPointwise) {
        shareBlocks(gradient.numel() / width, PackedMatrix::kTileRows, PackedMatrix::kMostRows, passBack);
        return {result, gated};
    }
    // Neighbours add to the same pixels, so a thread takes whole images.
    shareBlocks(gradient.size(0), 1, 1, [&](std::int64_t image, std::int64_t next) {
        std::fill_n(sums + (image * imageSize), imageSize, 0.0F);
        forEachBlock(image * outputs.row * outputs.column, next * outputs.row * outputs.column, passBack);
    });
    return {result, gated};
}

} // namespace loupe
