#pragma once

#include "core/tensor/stored_tensor.h"

#include <c10/core/ScalarType.h>

namespace at {
class Tensor;
}

namespace loupe {

/// Copies a tensor out of its file, as contiguous float32.
at::Tensor readTensor(const StoredTensor& stored);

/// A matrix of 16-bit floats keeps its type. All else becomes float32.
at::ScalarType keptTypeOf(const StoredTensor& stored);
at::Tensor readInKeptType(const StoredTensor& stored);
/// Floats as float32, and indices and masks in their own type.
at::Tensor readForComputing(const StoredTensor& stored);

/// Float32, int64 or bool.
at::ScalarType computingTypeOf(DType dtype);

FloatArray toFloatArray(const at::Tensor& tensor);
std::vector<double> doublesOf(const at::Tensor& tensor);
at::Tensor toTensor(const FloatArray& array);

} // namespace loupe
