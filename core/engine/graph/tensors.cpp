#include "core/engine/graph/tensors.h"

#include "core/tensor/read_values.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <map>

namespace loupe {

at::Tensor readTensor(const StoredTensor& stored) {
    const Chunks chunks = chunksOf(stored);
    at::Tensor tensor = at::empty(stored.shape, at::kFloat);
    auto* out = tensor.data_ptr<float>();
    if (stored.dtype == DType::Float32) {
        readBox(stored, Box::whole(stored.shape), reinterpret_cast<std::byte*>(out));
        return tensor;
    }
    NumberReader<float> reader;
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
        out = std::ranges::copy(reader.readReal(stored, chunks[chunk]), out).out;
    }
    return tensor;
}

at::Tensor readForComputing(const StoredTensor& stored) {
    const std::map<DType, at::ScalarType> exact{{DType::Int64, at::kLong},
                                                {DType::Int32, at::kInt},
                                                {DType::UInt8, at::kByte},
                                                {DType::Bool, at::kBool}};
    if (!exact.contains(stored.dtype)) {
        return readTensor(stored);
    }
    chunksOf(stored); // throws if it has no values
    at::Tensor tensor = at::empty(stored.shape, exact.at(stored.dtype));
    readBox(stored, Box::whole(stored.shape), static_cast<std::byte*>(tensor.data_ptr()));
    return tensor;
}

at::ScalarType computingTypeOf(DType dtype) {
    const DTypeKind kind = traits(dtype).kind;
    return kind == DTypeKind::Bool ? at::kBool : kind == DTypeKind::Integer ? at::kLong : at::kFloat;
}

FloatArray toFloatArray(const at::Tensor& tensor) {
    const at::Tensor floats = tensor.detach().to(at::kFloat).contiguous().cpu();
    const auto* first = floats.const_data_ptr<float>();
    return {floats.sizes().vec(), {first, first + floats.numel()}};
}

at::Tensor toTensor(const FloatArray& array) {
    at::Tensor tensor = at::empty(array.shape, at::kFloat);
    std::ranges::copy(array.values, tensor.data_ptr<float>());
    return tensor;
}

} // namespace loupe
