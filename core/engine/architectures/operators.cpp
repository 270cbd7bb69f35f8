#include "core/tensor/shape.h"

#include <ATen/ops/constant_pad_nd.h>
#include <torch/library.h>

#include <algorithm>

namespace loupe {

// What the builder needs and ATen lacks.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    // TensorFlow's "same" padding depends on the input's size, and puts an odd pixel at the end.
    library.def("pad_same(Tensor input, int[] kernel, int stride) -> Tensor",
                [](const at::Tensor& input, at::IntArrayRef kernel, std::int64_t stride) {
                    Shape padding;
                    for (const int axis : {1, 0}) {
                        const std::int64_t total =
                            std::max<std::int64_t>(kernel[axis] - 1 - (input.size(2 + axis) - 1) % stride, 0);
                        padding.insert(padding.end(), {total / 2, total - total / 2});
                    }
                    return at::constant_pad_nd(input, padding);
                });
    library.def("quick_gelu(Tensor input) -> Tensor",
                [](const at::Tensor& input) { return input.mul(input.mul(1.702).sigmoid()); });
}

} // namespace loupe
