#pragma once

#include "core/model/kernels/packed_matrix.h"
#include "core/model/kernels/winograd.h"
#include "core/tensor/plane.h"

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

namespace loupe {

/// The reach of a convolution or a pooling, down and across.
struct Window {
    Cell size{1, 1};
    Cell stride{1, 1};
    Cell padding;
    Cell dilation{1, 1};

    std::int64_t taps() const { return size.row * size.column; }
    Cell outputsFor(Cell inputs) const {
        return {((inputs.row + (2 * padding.row) - (dilation.row * (size.row - 1)) - 1) / stride.row) + 1,
                ((inputs.column + (2 * padding.column) - (dilation.column * (size.column - 1)) - 1) /
                 stride.column) +
                    1};
    }
    /// Calls `take` with each input under an output, row by row, those in the padding too.
    template <class Take>
    void forEachTap(Cell output, Take take) const {
        for (std::int64_t down = 0; down < size.row; ++down) {
            for (std::int64_t across = 0; across < size.column; ++across) {
                take(Cell{(output.row * stride.row) - padding.row + (down * dilation.row),
                          (output.column * stride.column) - padding.column + (across * dilation.column)});
            }
        }
    }
};

inline bool isWithin(Cell cell, Cell size) {
    return cell.row >= 0 && cell.row < size.row && cell.column >= 0 && cell.column < size.column;
}

/// A convolution without groups, or a linear layer, with any shortcut and ReLU after it. Float32, on the CPU.
class PackedLayer final : public torch::CustomClassHolder {
public:
    /// Appends the pointers to the pixels under one output, with null for padding, and returns its shortcut
    /// or null.
    using Locate = std::function<const float*(std::int64_t output, std::vector<const float*>& sources)>;

    /// `weights` are [out, in, height, width]. The bias may be undefined.
    PackedLayer(const at::Tensor& weights, const at::Tensor& bias, Window window, bool rectifies);

    const Window& window() const { return m_window; }
    bool rectifies() const { return m_rectifies; }

    /// [count, out], for any pixels.
    at::Tensor computePixels(std::int64_t count, const Locate& locate) const;
    /// Tensors are [batch, height, width, channels], and the shortcut may be undefined.
    at::Tensor forward(const at::Tensor& input, const at::Tensor& shortcut) const;
    /// The gradients of the input and of the shortcut. `output` is needed only after a ReLU.
    std::pair<at::Tensor, at::Tensor> backward(const at::Tensor& gradient, const at::Tensor& output,
                                               Cell inputSize) const;

private:
    /// Made when it is first needed, as not every method goes backward.
    template <class Weights>
    class Lazy {
    public:
        template <class Make>
        const Weights& get(Make make) const {
            std::call_once(m_making, [&] { m_weights.emplace(make()); });
            return *m_weights;
        }

    private:
        mutable std::once_flag m_making;
        mutable std::optional<Weights> m_weights;
    };

    /// For one image, transforming the weights would cost more than it saves.
    bool suitsWinograd(const at::Tensor& batch) const {
        return m_threeByThree.defined() && batch.size(0) > 1;
    }
    std::pair<at::Tensor, at::Tensor> backwardByWinograd(const at::Tensor& gradient,
                                                         const at::Tensor& output) const;

    Window m_window;
    bool m_rectifies;
    std::int64_t m_inputs;
    at::Tensor m_bias;
    std::vector<float> m_zeros;
    PackedMatrix m_forward;
    at::Tensor m_threeByThree; ///< the weights, where Winograd's method applies
    Lazy<PackedMatrix> m_transposed;
    Lazy<Winograd> m_winograd;
    Lazy<Winograd> m_winogradBackward;
};

/// input [..., in] × weights + bias, which may be undefined. The threads share the columns, so that with few
/// rows each weight is read once.
at::Tensor packedLinear(const at::Tensor& input, const PackedMatrix& weights, const at::Tensor& bias);

} // namespace loupe
