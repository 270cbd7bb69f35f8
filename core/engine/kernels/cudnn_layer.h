#pragma once

#include "core/engine/kernels/fused_layer.h"

namespace loupe {

/// cuDNN's one kernel for a convolution, its bias, a shortcut and a ReLU. LibTorch has no derivative for it.
class CudnnLayer final : public FusedLayer {
public:
    /// `weights` are [out, in, height, width]. The bias may be undefined.
    CudnnLayer(const at::Tensor& weights, const at::Tensor& bias, ConvolutionGeometry geometry);

    at::Tensor forward(const at::Tensor& input, const at::Tensor& shortcut) const override;
    std::pair<at::Tensor, at::Tensor> backward(const at::Tensor& gradient, const at::Tensor& output,
                                               Cell inputSize) const override;

private:
    at::Tensor m_weights;
    at::Tensor m_bias;
};

} // namespace loupe
