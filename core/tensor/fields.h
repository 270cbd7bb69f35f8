#pragma once

#include "core/base/bytes.h"
#include "core/tensor/dtype.h"
#include "core/tensor/walk.h"

namespace loupe {

enum class Ragged { Unreadable, Flattened };
/// Follows the name of a flattened list, to name its lengths.
inline constexpr const char* kRaggedLengths = "/each_length";

/// The tensors of a small tree, in which lists of numbers count as tensors too, and a list of tensors of one
/// shape under a name as their stack. The parts of a PackedSequence get their names.
std::vector<NamedTensor> fieldsOf(const Value& root, Ragged ragged = Ragged::Unreadable);

/// The last part of a path, in lower case.
std::string leafName(std::string_view path);

/// Along a new first axis. They must agree in shape and type.
TensorPart stacked(const std::vector<TensorPart>& tensors);

bool isFloating(const StoredTensor& tensor);

/// All of a tensor, row-major. Floats are cut to whole numbers.
std::vector<std::int64_t> readIntegers(const StoredTensor& tensor);
template <class Number>
std::vector<Number> readReals(const StoredTensor& tensor);

template <class Number>
TensorPart tensorOf(DType dtype, Shape shape, const std::vector<Number>& values) {
    std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number));
    return std::make_shared<StoredTensor>(
        StoredTensor::dense(dtype, std::move(shape), ByteRange::inMemory(std::move(bytes))));
}

} // namespace loupe
