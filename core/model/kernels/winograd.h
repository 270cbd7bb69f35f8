#pragma once

#include "core/model/kernels/packed_matrix.h"

#include <ATen/core/Tensor.h>

#include <vector>

namespace loupe {

/// A 3 × 3 convolution with a stride and a padding of 1, by Winograd's F(2 × 2, 3 × 3): 16 products for four
/// outputs in place of 36. Larger tiles would save more, and lose a digit.
class Winograd {
public:
    /// `weights` are [out, in, 3, 3].
    explicit Winograd(const at::Tensor& weights);

    /// On [batch, height, width, channels]. The bias and the shortcut may be null.
    at::Tensor convolve(const at::Tensor& input, const float* bias, const float* shortcut,
                        bool rectifies) const;

private:
    std::vector<PackedMatrix> m_points;
};

} // namespace loupe
