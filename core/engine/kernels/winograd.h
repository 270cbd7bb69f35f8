#pragma once

#include "core/engine/kernels/packed_matrix.h"

#include <ATen/core/Tensor.h>

#include <vector>

namespace loupe {

/// A 3 × 3 convolution with a stride and a padding of 1, by Winograd's method. In place of 9 products for
/// each output, tiles of 2 × 2 take 4, and tiles of 4 × 4 take 2.25.
class Winograd {
public:
    /// `weights` are [out, in, 3, 3]. The tiles are chosen for images of about `pixels`, but serve any.
    Winograd(const at::Tensor& weights, std::int64_t pixels);

    /// On [batch, height, width, channels]. The bias and the shortcut may be null.
    at::Tensor convolve(const at::Tensor& input, const float* bias, const float* shortcut,
                        bool rectifies) const;

private:
    std::int64_t m_tileSide;
    std::vector<PackedMatrix> m_points;
};

} // namespace loupe
