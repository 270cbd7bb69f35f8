#pragma once

#include "core/base/bytes.h"
#include "core/tensor/box.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

namespace loupe {

/// Bytes that tensors view. Several may share one, and the legacy format locates it only after them.
struct Storage {
    ByteRange bytes;
    bool bigEndian = false;
};

struct StoredTensor;
using SharedTensor = std::shared_ptr<const StoredTensor>;

/// Elements at `offset + Σ index · stride` in a storage.
struct Strided {
    std::shared_ptr<const Storage> storage;
    std::int64_t offset = 0;
    Shape strides;
    bool negated = false;
    bool conjugated = false;
};

/// (integers − zero point) × scale. The scales and zero points are one number, or one per index of `axis`.
struct Quantized {
    SharedTensor integers;
    SharedTensor scales;
    SharedTensor zeroPoints;
    std::int64_t axis = 0;
};

/// Narrow floats, each times the scale of its block. A file keeps the two as tensors of their own.
struct Scaled {
    SharedTensor codes;
    SharedTensor scales;
    Shape block; ///< a size for each of the codes' axes
    /// The scales' key is the codes', with the second in place of the first at its end.
    std::pair<std::string_view, std::string_view> keyEndings;
};

/// The elements that are not zero, and where they stand.
struct Sparse {
    enum class Layout { Coordinates, CompressedRows, CompressedColumns };
    /// Made by the first read.
    struct Coalesced {
        std::mutex mutex;
        bool done = false;
        std::vector<std::int64_t> positions; ///< row-major, ascending
        std::string elements;
    };

    Layout layout = Layout::Coordinates;
    SharedTensor compressedIndices; ///< null for Coordinates
    SharedTensor indices;
    SharedTensor values;
    std::shared_ptr<Coalesced> coalesced = std::make_shared<Coalesced>();
};

/// Values that a function makes, from blocks, pieces or other tensors.
struct Computed {
    using Read = std::function<void(const Box&, std::byte* out)>;
    Read read;
    std::int64_t bytes = 0;
    bool scattered = false;
};

/// A tensor that can be listed but not read.
struct NoValues {
    std::string reason;
    ByteRange bytes;
};

/// A tensor as a file describes it. It holds no values, only where they are.
struct StoredTensor {
    DType dtype = DType::Float32; ///< of the values, once decoded
    Shape shape;
    std::variant<Strided, Quantized, Scaled, Sparse, Computed, NoValues> encoding;
    std::string storedType;          ///< set where it differs from `dtype`, as for "qint8"
    std::string_view quantisation;   ///< a library's scheme, where the tensor belongs to one
    bool holdsCodes = false;         ///< that scheme is not decoded, so these are not the weight's values
    std::optional<Shape> wholeShape; ///< where this is one rank's part of a distributed tensor

    /// Row-major elements that fill `bytes` from its start.
    static StoredTensor dense(DType dtype, Shape shape, ByteRange bytes, bool bigEndian = false);
    static StoredTensor ofUnknownType(std::string type, Shape shape, ByteRange bytes = {});

    std::string_view typeName() const { return storedType.empty() ? traits(dtype).name : storedType; }
    std::int64_t elementCount() const { return loupe::elementCount(shape); }
    /// What its elements take as stored. Tensors that share a storage each count their own.
    std::int64_t byteCount() const;

    /// Whether reading it in row-major order jumps about in the file.
    bool isScattered() const;
    /// Whether it stands for a huge number of values, and stores few: streaming them would take too long.
    bool isInflated() const;
    /// Whether it has no values at all, as on PyTorch's meta device.
    bool isPlaceholder() const;
    /// The plain tensors that a sparse or quantized one is made of.
    std::vector<SharedTensor> parts() const;
    /// A Strided tensor with its axes in another order.
    StoredTensor permuted(const Shape& axes) const;

    /// Throws unless every element lies inside its storage.
    void validate() const;
};

/// Equal for tied weights. None for a tensor that is no plain view of a storage.
using StoragePlace = std::tuple<const Storage*, std::int64_t, std::int64_t>;
std::optional<StoragePlace> storagePlaceOf(const StoredTensor& tensor);

/// For people: the type's name, and whether it is scaled, holds codes or is a part.
std::string describeType(const StoredTensor& tensor);

/// Reads as many sizes or strides as a file says that a tensor has axes.
template <class Number>
Shape readShape(ByteReader& reader, std::int64_t rank) {
    refuseRank(rank);
    Shape numbers(rank);
    std::ranges::generate(numbers, [&] { return reader.read<Number>(); });
    return numbers;
}

/// How many elements lie from the first to the last that a view touches; 0 if it is empty.
std::int64_t stridedExtent(const Shape& shape, const Shape& strides);

} // namespace loupe
