#pragma once

#include "core/base/error.h"
#include "core/tensor/stored_tensor.h"

#include <atomic>

namespace loupe {

// Tensors that are computed from others, a box at a time, whenever they are read. Writers, statistics and
// views then stream them like any other.

/// Each finite value that the new type cannot hold is counted in `overflows`, as it is read.
SharedTensor castTo(DType dtype, const SharedTensor& tensor,
                    const std::shared_ptr<std::atomic<std::int64_t>>& overflows = {});

/// `after` minus `before`, which have one shape.
SharedTensor differenceOf(const SharedTensor& before, const SharedTensor& after);

/// Of tensors of one shape, in the first one's type. Integers round down. NaNs are counted as they are read.
SharedTensor weightedMeanOf(const std::vector<SharedTensor>& tensors, const std::vector<double>& weights,
                            const std::shared_ptr<std::atomic<std::int64_t>>& nans);

/// The values that tensors of one shape all have. Reading throws where they do not.
SharedTensor commonValuesOf(const std::vector<SharedTensor>& tensors, const Error& ifTheyDiffer);

/// A box of a tensor that is stored on its own.
struct Piece {
    Box box;
    std::function<SharedTensor()> open; ///< called for every read that touches the box
    std::int64_t bytes = 0;
};

/// Throws unless the pieces lie inside the shape and have enough elements to fill it.
StoredTensor assembled(DType dtype, const Shape& shape, std::vector<Piece> pieces);

/// The same elements in row-major order, under another shape.
StoredTensor reshaped(const StoredTensor& tensor, const Shape& shape);

} // namespace loupe
