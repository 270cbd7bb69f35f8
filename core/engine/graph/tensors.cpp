#include "core/engine/graph/tensors.h"

#include "core/engine/kernels/intra_op.h"
#include "core/engine/kernels/reused_buffers.h"
#include "core/tensor/read_values.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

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

at::ScalarType keptTypeOf(const StoredTensor& stored) {
    if (stored.shape.size() != 2) {
        return at::kFloat;
    }
    return stored.dtype == DType::BFloat16  ? at::kBFloat16
           : stored.dtype == DType::Float16 ? at::kHalf
                                            : at::kFloat;
}

at::Tensor readInKeptType(const StoredTensor& stored) {
    const at::ScalarType type = keptTypeOf(stored);
    if (stored.shape.size() != 2 || (type == at::kFloat && stored.dtype != DType::Float32)) {
        return readTensor(stored);
    }
    chunksOf(stored); // throws if it has no values
    const auto rowBytes = static_cast<std::int64_t>(stored.shape[1] * c10::elementSize(type));
    auto* bytes = static_cast<std::byte*>(allocateAligned(stored.shape[0] * rowBytes));
    at::Tensor tensor = at::from_blob(bytes, stored.shape, std::free, type);
    // Most of the time goes to touching fresh pages, which threads can share.
    constexpr std::int64_t kBytesOfThread = 1 << 18;
    shareIntraOp(
        stored.shape[0], 1 + (kBytesOfThread / (rowBytes + 1)), [&](std::int64_t first, std::int64_t end) {
            readBox(stored, {{first, 0}, {end - first, stored.shape[1]}}, bytes + (first * rowBytes));
        });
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

std::vector<double> doublesOf(const at::Tensor& tensor) {
    const at::Tensor plain = tensor.to(at::kCPU, at::kDouble).contiguous();
    return {plain.const_data_ptr<double>(), plain.const_data_ptr<double>() + plain.numel()};
}

at::Tensor toTensor(const FloatArray& array) {
    at::Tensor tensor = at::empty(array.shape, at::kFloat);
    std::ranges::copy(array.values, tensor.data_ptr<float>());
    return tensor;
}

} // namespace loupe
