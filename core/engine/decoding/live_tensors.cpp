#include "core/engine/decoding/live_tensors.h"

#include "core/tensor/copy_tree.h"
#include "core/tensor/walk.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/tensor.h>

namespace loupe {

StoredTensor held(const at::Tensor& tensor) {
    const auto read = [tensor](const Box& box, std::byte* out) {
        at::Tensor part = tensor;
        for (std::int64_t axis = 0; axis < std::ssize(box.size); ++axis) {
            part = part.narrow(axis, box.start[axis], box.size[axis]);
        }
        part = part.cpu().contiguous();
        std::copy_n(static_cast<const std::byte*>(part.const_data_ptr()), part.nbytes(), out);
    };
    return {DType::Float32, tensor.sizes().vec(),
            Computed{.read = read,
                     .bytes = static_cast<std::int64_t>(tensor.nbytes()),
                     .live = std::make_shared<at::Tensor>(tensor)}};
}

const at::Tensor& heldIn(const Value& leaf) {
    return *std::get<Computed>(leaf.tensor()->encoding).live;
}

LiveTree selectRows(const Value& root, const std::vector<std::int64_t>& rows) {
    const at::Tensor index = at::tensor(at::ArrayRef(rows));
    LiveTree selected;
    selected.root = &plainCopy(root, *selected.arena, {.tensor = [&](const NamedTensor& leaf) {
                                   const at::Tensor& tensor = *std::get<Computed>(leaf.tensor->encoding).live;
                                   return std::make_shared<StoredTensor>(
                                       held(tensor.index_select(0, index.to(tensor.device()))));
                               }});
    return selected;
}

} // namespace loupe
