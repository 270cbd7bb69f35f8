#pragma once

#include "core/tensor/stored_tensor.h"

namespace loupe {

// Whole tensors, to and from vectors.

bool isFloating(const StoredTensor& tensor);

/// All of a tensor, row-major. Floats are cut to whole numbers.
std::vector<std::int64_t> readIntegers(const StoredTensor& tensor);
template <class Number>
std::vector<Number> readReals(const StoredTensor& tensor);

FloatArray readFloats(const StoredTensor& tensor);

template <class Number>
SharedTensor tensorOf(DType dtype, Shape shape, const std::vector<Number>& values) {
    std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number));
    return std::make_shared<StoredTensor>(
        StoredTensor::dense(dtype, std::move(shape), ByteRange::inMemory(std::move(bytes))));
}

} // namespace loupe
