#include "core/engine/kernels/intra_op.h"

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

#include <algorithm>
#include <atomic>
#include <vector>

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

void shareBlocks(std::int64_t count, std::int64_t unit, std::int64_t most,
                 const std::function<void(std::int64_t, std::int64_t)>& work) {
    const std::int64_t units = (count + unit - 1) / unit;
    const std::int64_t threads = at::get_num_threads();
    const std::int64_t round = threads * (most / unit);
    const std::int64_t blocks = std::min(units, (units + round - 1) / round * threads);
    // Each thread begins with its own stretch, which it wrote in the layer before, and then helps the others.
    std::vector<std::atomic<std::int64_t>> taken(threads);
    shareIntraOp(std::min(threads, blocks), 1, [&](std::int64_t own, std::int64_t) {
        for (std::int64_t turn = own; turn < own + threads; ++turn) {
            const std::int64_t stretch = turn % threads;
            const std::int64_t first = stretch * blocks / threads;
            for (std::int64_t block = first + taken[stretch]++; block < (stretch + 1) * blocks / threads;
                 block = first + taken[stretch]++) {
                work(block * units / blocks * unit, std::min(count, (block + 1) * units / blocks * unit));
            }
        }
    });
}

} // namespace loupe
