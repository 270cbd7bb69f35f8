#include "core/engine/kernels/cudnn_layer.h"

#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <ATen/ops/threshold_backward.h>

namespace loupe {
namespace {

Shape bothAxesOf(Cell cell) {
    return {cell.row, cell.column};
}

at::Tensor asChannelsFirst(const at::Tensor& tensor) {
    return tensor.permute({0, 3, 1, 2});
}

} // namespace

CudnnLayer::CudnnLayer(const at::Tensor& weights, const at::Tensor& bias, ConvolutionGeometry geometry)
    : FusedLayer(geometry, /*rectifies=*/true), m_weights(weights.clone(at::MemoryFormat::ChannelsLast)),
      m_bias(bias.defined() ? bias.contiguous() : weights.new_zeros({weights.size(0)})) {}

at::Tensor CudnnLayer::forward(const at::Tensor& input, const at::Tensor& shortcut) const {
    const Shape stride = bothAxesOf(m_geometry.stride);
    const Shape padding = bothAxesOf(m_geometry.padding);
    const Shape dilation = bothAxesOf(m_geometry.dilation);
    return (shortcut.defined()
                ? at::cudnn_convolution_add_relu(asChannelsFirst(input), m_weights, asChannelsFirst(shortcut),
                                                 1, m_bias, stride, padding, dilation, 1)
                : at::cudnn_convolution_relu(asChannelsFirst(input), m_weights, m_bias, stride, padding,
                                             dilation, 1))
        .permute({0, 2, 3, 1});
}

std::pair<at::Tensor, at::Tensor> CudnnLayer::backward(const at::Tensor& gradient, const at::Tensor& output,
                                                       Cell inputSize) const {
    const at::Tensor gated = at::threshold_backward(gradient, output, 0);
    const at::Tensor inputsShape =
        gradient.new_empty({gradient.size(0), inputSize.row, inputSize.column, m_weights.size(1)});
    const at::Tensor ofInput = std::get<0>(at::convolution_backward(
        asChannelsFirst(gated), asChannelsFirst(inputsShape), m_weights, std::nullopt,
        bothAxesOf(m_geometry.stride), bothAxesOf(m_geometry.padding), bothAxesOf(m_geometry.dilation),
        /*transposed=*/false, {0, 0}, 1, {true, false, false}));
    return {ofInput.permute({0, 2, 3, 1}), gated};
}

} // namespace loupe
