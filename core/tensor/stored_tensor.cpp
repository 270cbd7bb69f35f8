#include "core/tensor/stored_tensor.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/sparse.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

void validateQuantized(const Quantized& quantized) {
    const Shape& shape = quantized.integers->shape;
    const auto fits = [&](const SharedTensor& part) {
        const bool perChannel = quantized.axis >= 0 && quantized.axis < std::ssize(shape) &&
                                part->shape == Shape{shape[quantized.axis]};
        return traits(part->dtype).kind != DTypeKind::Complex &&
               (quantized.scales->elementCount() == 1 ? part->elementCount() == 1 : perChannel);
    };
    if (traits(quantized.integers->dtype).kind != DTypeKind::Integer || !fits(quantized.scales) ||
        !fits(quantized.zeroPoints)) {
        throw damagedFile("the scales of a quantized tensor do not fit its shape");
    }
}

} // namespace

StoredTensor StoredTensor::dense(DType dtype, Shape shape, ByteRange bytes, bool bigEndian) {
    Strided layout{.storage = std::make_shared<Storage>(Storage{std::move(bytes), bigEndian}),
                   .strides = rowMajorStrides(shape)};
    return {.dtype = dtype, .shape = std::move(shape), .encoding = std::move(layout)};
}

StoredTensor StoredTensor::ofUnknownType(std::string type, Shape shape, ByteRange bytes) {
    NoValues none{fmt::format("there is no decoder for the type {}", inQuotes(type)), std::move(bytes)};
    return {.shape = std::move(shape),
            .encoding = std::move(none),
            .storedType = type.empty() ? "unknown" : std::move(type)};
}

std::vector<SharedTensor> StoredTensor::parts() const {
    std::vector<SharedTensor> found;
    if (const auto* quantized = std::get_if<Quantized>(&encoding)) {
        found = {quantized->integers, quantized->scales, quantized->zeroPoints};
    } else if (const auto* scaled = std::get_if<Scaled>(&encoding)) {
        found = {scaled->codes, scaled->scales};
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
        return static_cast<std::int64_t>(none->bytes.size());
    }
    if (const auto* computed = std::get_if<Computed>(&encoding)) {
        return computed->bytes;
    }
    std::int64_t bytes = 0;
    for (const SharedTensor& part : parts()) {
        bytes = checkedSum(bytes, part->byteCount());
    }
    return bytes;
}

bool StoredTensor::isScattered() const {
    if (const auto* strided = std::get_if<Strided>(&encoding)) {
        std::int64_t before = INT64_MAX;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] > 1 && strided->strides[axis] > 0 &&
                std::exchange(before, strided->strides[axis]) < strided->strides[axis]) {
                return true;
            }
        }
    }
    const auto* computed = std::get_if<Computed>(&encoding);
    return computed != nullptr && computed->scattered;
}

bool StoredTensor::isInflated() const {
    constexpr std::int64_t kAlwaysStreamed = 1 << 28;
    constexpr std::int64_t kMostValuesInByte = 100;
    return elementCount() > kAlwaysStreamed && elementCount() / kMostValuesInByte > byteCount() &&
           !std::holds_alternative<NoValues>(encoding);
}

bool StoredTensor::isPlaceholder() const {
    return std::holds_alternative<NoValues>(encoding) && storedType.empty() && byteCount() == 0;
}

void StoredTensor::validate() const {
    checkedProduct(elementCount(), traits(dtype).bytes);
    for (const SharedTensor& part : parts()) {
        part->validate();
    }
    if (std::holds_alternative<Sparse>(encoding)) {
        validateSparse(*this);
    }
    if (const auto* quantized = std::get_if<Quantized>(&encoding)) {
        validateQuantized(*quantized);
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

std::optional<StoragePlace> storagePlaceOf(const StoredTensor& tensor) {
    const auto* view = std::get_if<Strided>(&tensor.encoding);
    if (view == nullptr) {
        return std::nullopt;
    }
    return StoragePlace{view->storage.get(), view->offset, tensor.elementCount()};
}

std::string describeType(const StoredTensor& tensor) {
    std::string text(tensor.typeName());
    if (!tensor.quantisation.empty()) {
        text += tensor.holdsCodes ? " codes" : " scaled";
    }
    return tensor.wholeShape ? text + " part" : text;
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
