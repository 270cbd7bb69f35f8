#pragma once

#include "core/engine/graph/tensors.h"
#include "core/tensor/value.h"

namespace loupe {

/// A tree that owns its nodes, and whose tensors are in memory or on a device.
struct LiveTree {
    std::shared_ptr<ValueArena> arena = std::make_shared<ValueArena>();
    const Value* root = nullptr;
};

/// A float32 tensor as a leaf of the value tree, without a copy.
StoredTensor held(const at::Tensor& tensor);
/// The tensor of such a leaf.
const at::Tensor& heldIn(const Value& leaf);

/// The same tree with these rows of every tensor's first axis, in this order.
LiveTree selectRows(const Value& root, const std::vector<std::int64_t>& rows);

} // namespace loupe
