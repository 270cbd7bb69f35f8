#include "core/tensor/read_tensor.h"

#include "core/base/error.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/real.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

at::ScalarType scalarTypeOf(DType dtype) {
    using enum at::ScalarType;
    constexpr std::array kInDTypeOrder{Double,
                                       Float,
                                       Half,
                                       BFloat16,
                                       Float8_e4m3fn,
                                       Float8_e5m2,
                                       Float8_e4m3fnuz,
                                       Float8_e5m2fnuz,
                                       Float8_e8m0fnu,
                                       ComplexDouble,
                                       ComplexFloat,
                                       ComplexHalf,
                                       Long,
                                       Int,
                                       Short,
                                       Char,
                                       UInt64,
                                       UInt32,
                                       UInt16,
                                       Byte,
                                       Bool};
    return kInDTypeOrder.at(static_cast<std::size_t>(dtype));
}

void swapByteOrder(std::span<std::byte> bytes, const DTypeTraits& type) {
    const std::size_t width = type.kind == DTypeKind::Complex ? type.bytes / 2 : type.bytes;
    for (std::size_t at = 0; at < bytes.size(); at += width) {
        std::ranges::reverse(bytes.subspan(at, width));
    }
}

at::Tensor decode(const StoredTensor& stored, const Strided& layout) {
    const DTypeTraits& type = traits(stored.dtype);
    const std::int64_t extent = stridedExtent(stored.shape, layout.strides);
    if (extent == 0) {
        return at::empty(stored.shape, scalarTypeOf(stored.dtype));
    }
    const at::Tensor span = at::empty({extent}, scalarTypeOf(stored.dtype));
    layout.storage->bytes.read(layout.offset * type.bytes, span.data_ptr(), span.nbytes());
    if (layout.storage->bigEndian) {
        swapByteOrder({static_cast<std::byte*>(span.data_ptr()), span.nbytes()}, type);
    }
    // A bool that is neither 0 nor 1 is undefined behaviour in LibTorch's kernels.
    at::Tensor tensor = stored.dtype == DType::Bool ? span.view(at::kByte).ne(0) : span;
    tensor = tensor.as_strided(stored.shape, layout.strides).contiguous();
    tensor = layout.negated ? tensor.neg() : tensor;
    return layout.conjugated ? tensor.conj_physical() : tensor;
}

at::Tensor decode(const StoredTensor& stored, const Quantized& quantized) {
    const auto alongAxis = [&](const TensorPart& part) {
        Shape shape(stored.shape.size(), 1);
        if (part->elementCount() != 1) {
            shape.at(quantized.axis) = stored.shape.at(quantized.axis);
        }
        return readTensor(*part).to(at::kFloat).view(shape);
    };
    return readTensor(*quantized.integers)
        .to(at::kFloat)
        .sub(alongAxis(quantized.zeroPoints))
        .mul(alongAxis(quantized.scales));
}

// Scatters with index_put_, which checks every index. LibTorch's sparse constructors trust theirs.
at::Tensor decode(const StoredTensor& stored, const Sparse& sparse) {
    at::Tensor indices = readTensor(*sparse.indices).to(at::kLong);
    if (sparse.layout != Sparse::Layout::Coordinates) {
        const at::Tensor counts = readTensor(*sparse.compressedIndices).to(at::kLong).diff();
        if (counts.dim() != 1 || counts.lt(0).logical_or(counts.gt(indices.numel())).any().item<bool>()) {
            throw damagedFile("a sparse tensor's offsets do not fit its indices");
        }
        const at::Tensor expanded = at::arange(counts.numel()).repeat_interleave(counts, 0, indices.numel());
        indices = sparse.layout == Sparse::Layout::CompressedRows ? at::stack({expanded, indices})
                                                                  : at::stack({indices, expanded});
    }
    c10::List<std::optional<at::Tensor>> perAxis;
    for (const at::Tensor& axis : indices.unbind(0)) {
        perAxis.push_back(axis);
    }
    return at::zeros(stored.shape, scalarTypeOf(stored.dtype))
        .index_put_(perAxis, readTensor(*sparse.values), /*accumulate=*/true);
}

at::Tensor decode(const StoredTensor& /*stored*/, const NoValues& none) {
    throw Error(fmt::format("a tensor's values cannot be read: {}", none.reason),
                "Save the model again with ordinary tensors.");
}

} // namespace

at::Tensor readTensor(const StoredTensor& stored) {
    return std::visit([&](const auto& encoding) { return decode(stored, encoding); }, stored.encoding);
}

FloatArray readFloats(const StoredTensor& stored) {
    return toFloatArray(readTensor(stored));
}

FloatArray toFloatArray(const at::Tensor& tensor) {
    const at::Tensor floats = at::real(tensor.detach()).to(at::kCPU, at::kFloat).contiguous();
    const auto* first = floats.const_data_ptr<float>();
    return {floats.sizes().vec(), {first, first + floats.numel()}};
}

at::Tensor toTensor(const FloatArray& array) {
    at::Tensor tensor = at::empty(array.shape, at::kFloat);
    std::ranges::copy(array.values, tensor.data_ptr<float>());
    return tensor;
}

} // namespace loupe
