#pragma once

#include "core/tensor/plane.h"

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

namespace loupe {

/// The reach of a convolution or a pooling, down and across.
struct ConvolutionGeometry {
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

/// A convolution without groups, or a linear layer, with any shortcut and ReLU after it, in float32.
/// Tensors are [batch, height, width, channels].
class FusedLayer : public torch::CustomClassHolder {
public:
    FusedLayer(ConvolutionGeometry geometry, bool rectifies) : m_geometry(geometry), m_rectifies(rectifies) {}

    const ConvolutionGeometry& geometry() const { return m_geometry; }
    bool rectifies() const { return m_rectifies; }

    /// The shortcut may be undefined.
    virtual at::Tensor forward(const at::Tensor& input, const at::Tensor& shortcut) const = 0;
    /// The gradients of the input and of the shortcut. `output` is needed only after a ReLU.
    virtual std::pair<at::Tensor, at::Tensor> backward(const at::Tensor& gradient, const at::Tensor& output,
                                                       Cell inputSize) const = 0;

protected:
    ConvolutionGeometry m_geometry;
    bool m_rectifies;
};

} // namespace loupe
