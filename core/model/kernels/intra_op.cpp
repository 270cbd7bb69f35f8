#include "core/model/kernels/intra_op.h"

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

#include <algorithm>

namespace loupe {

// at::parallel_for is a template that runs serially unless its caller is compiled with OpenMP, and a second
// runtime would fight LibTorch's for the cores. An iterator's loop is compiled into LibTorch.
void shareIntraOp(std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& work) {
    const std::int64_t shares = std::min<std::int64_t>(at::get_num_threads(), count / grain);
    if (shares < 2) {
        return work(0, count);
    }
    const at::Tensor numbers = at::arange(shares, at::kLong);
    at::TensorIteratorConfig().add_const_input(numbers).build().for_each(
        [&](char** data, const std::int64_t* strides, std::int64_t length) {
            for (std::int64_t index = 0; index < length; ++index) {
                const std::int64_t share =
                    *reinterpret_cast<const std::int64_t*>(data[0] + (index * strides[0]));
                work(share * count / shares, (share + 1) * count / shares);
            }
        },
        /*grain_size=*/1);
}

} // namespace loupe
