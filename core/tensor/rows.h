#pragma once

#include "core/tensor/stored_tensor.h"

namespace loupe {

// Views along the first axis, read when they are.

/// Row `i` is the source's row `sourceRowOf(i)`.
SharedTensor rowsFrom(const SharedTensor& source, std::int64_t count,
                      std::function<std::int64_t(std::int64_t)> sourceRowOf);
SharedTensor firstRows(const SharedTensor& source, std::int64_t count);
/// The tensor at one index of the first axis.
SharedTensor rowOf(const SharedTensor& source, std::int64_t row);
/// Vectors, one after the other, as one.
StoredTensor laidEndToEnd(DType dtype, const std::vector<SharedTensor>& vectors);

} // namespace loupe
