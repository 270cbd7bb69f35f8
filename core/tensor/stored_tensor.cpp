#include "core/tensor/stored_tensor.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {

StoredTensor StoredTensor::dense(DType dtype, Shape shape, ByteRange bytes, bool bigEndian) {
    Strided layout{.storage = std::make_shared<Storage>(Storage{std::move(bytes), bigEndian}),
                   .strides = rowMajorStrides(shape)};
    return {.dtype = dtype, .shape = std::move(shape), .encoding = std::move(layout)};
}

std::vector<TensorPart> StoredTensor::parts() const {
    std::vector<TensorPart> found;
    if (const auto* quantized = std::get_if<Quantized>(&encoding)) {
        found = {quantized->integers, quantized->scales, quantized->zeroPoints};
    } else if (const auto* sparse = std::get_if<Sparse>(&encoding)) {
        found = {sparse->compressedIndices, sparse->indices, sparse->values};
    }
    std::erase(found, nullptr);
    return found;
}

StoredTensor StoredTensor::permuted(const Shape& axes) const {
    StoredTensor result = *this;
    Shape strides;
    result.shape.clear();
    for (const std::int64_t axis : axes) {
        if (axis < 0 || axis >= std::ssize(shape)) {
            throw damagedFile(fmt::format("a tensor of shape {} has no axis {}", formatShape(shape), axis));
        }
        result.shape.push_back(shape[axis]);
        strides.push_back(std::get<Strided>(encoding).strides[axis]);
    }
    std::get<Strided>(result.encoding).strides = strides;
    return result;
}

std::int64_t StoredTensor::byteCount() const {
    if (const auto* strided = std::get_if<Strided>(&encoding)) {
        return checkedProduct(std::min(elementCount(), stridedExtent(shape, strided->strides)),
                              traits(dtype).bytes);
    }
    if (const auto* none = std::get_if<NoValues>(&encoding)) {
        return none->bytes;
    }
    std::int64_t bytes = 0;
    for (const TensorPart& part : parts()) {
        bytes = checkedSum(bytes, part->byteCount());
    }
    return bytes;
}

void StoredTensor::validate() const {
    checkedProduct(elementCount(), traits(dtype).bytes);
    for (const TensorPart& part : parts()) {
        part->validate();
    }
    const auto* strided = std::get_if<Strided>(&encoding);
    if (strided == nullptr) {
        return;
    }
    if (strided->strides.size() != shape.size() || strided->offset < 0 ||
        std::ranges::any_of(strided->strides, [](std::int64_t stride) { return stride < 0; })) {
        throw damagedFile(fmt::format("a tensor of shape {} has the strides {} and the offset {}",
                                      formatShape(shape), formatShape(strided->strides), strided->offset));
    }
    const std::int64_t extent = stridedExtent(shape, strided->strides);
    const auto needed = checkedProduct(checkedSum(strided->offset, extent), traits(dtype).bytes);
    if (extent > 0 && static_cast<std::uint64_t>(needed) > strided->storage->bytes.size()) {
        throw damagedFile(fmt::format("a tensor of shape {} needs {} bytes, and its storage has {}",
                                      formatShape(shape), needed, strided->storage->bytes.size()));
    }
}

std::int64_t stridedExtent(const Shape& shape, const Shape& strides) {
    if (elementCount(shape) == 0) {
        return 0;
    }
    std::int64_t extent = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        extent = checkedSum(extent, checkedProduct(shape[axis] - 1, strides[axis]));
    }
    return extent;
}

} // namespace loupe
