#include "core/tensor/sparse.h"

#include "core/base/error.h"
#include "core/tensor/read_values.h"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace loupe {
namespace {

std::size_t indexedAxes(const Sparse& sparse) {
    return sparse.layout == Sparse::Layout::Coordinates ? sparse.indices->shape[0] : 2;
}

/// One row of coordinates for each indexed axis, end to end.
std::vector<double> coordinatesOf(const Sparse& sparse) {
    std::vector<double> coordinates = readNumbers(*sparse.indices);
    if (sparse.layout == Sparse::Layout::Coordinates) {
        return coordinates;
    }
    const std::vector<double> offsets = readNumbers(*sparse.compressedIndices);
    if (offsets.front() != 0 || offsets.back() != static_cast<double>(coordinates.size()) ||
        !std::ranges::is_sorted(offsets)) {
        throw damagedFile("a sparse tensor's offsets do not fit its indices");
    }
    std::vector<double> lines;
    for (std::size_t line = 0; line + 1 < offsets.size(); ++line) {
        lines.resize(static_cast<std::size_t>(offsets[line + 1]), static_cast<double>(line));
    }
    coordinates.insert(sparse.layout == Sparse::Layout::CompressedRows ? coordinates.begin()
                                                                       : coordinates.end(),
                       lines.begin(), lines.end());
    return coordinates;
}

void coalesce(const StoredTensor& tensor, const Sparse& sparse, Sparse::Coalesced& result) {
    const std::vector<double> coordinates = coordinatesOf(sparse);
    const std::vector<double> numbers = readNumbers(*sparse.values);
    const Shape strides = rowMajorStrides(tensor.shape);
    const std::int64_t entries = sparse.values->shape[0];
    const std::int64_t elements = sparse.values->elementCount();

    std::vector<std::pair<std::int64_t, std::int64_t>> placed; // position, and which stored element
    for (std::int64_t element = 0; element < elements; ++element) {
        const std::int64_t entry = element / (elements / entries);
        std::int64_t position = element % (elements / entries);
        for (std::size_t axis = 0; axis < indexedAxes(sparse); ++axis) {
            const double index = coordinates[axis * entries + entry];
            if (index < 0 || index >= static_cast<double>(tensor.shape[axis])) {
                throw damagedFile("a sparse tensor has an index outside its shape");
            }
            position += static_cast<std::int64_t>(index) * strides[axis];
        }
        placed.emplace_back(position, element);
    }
    std::ranges::sort(placed);

    const int parts = numbersPerElement(tensor.dtype);
    std::vector<std::int64_t> positions;
    std::vector<double> sums;
    for (const auto& [position, element] : placed) {
        if (positions.empty() || positions.back() != position) {
            positions.push_back(position);
            sums.resize(sums.size() + parts);
        }
        for (int part = 0; part < parts; ++part) {
            sums[sums.size() - parts + part] += numbers[element * parts + part];
        }
    }
    result.elements.resize(positions.size() * traits(tensor.dtype).bytes);
    narrow(tensor.dtype, sums, reinterpret_cast<std::byte*>(result.elements.data()));
    result.positions = std::move(positions);
}

const Sparse::Coalesced& coalescedOf(const StoredTensor& tensor) {
    const auto& sparse = std::get<Sparse>(tensor.encoding);
    const std::scoped_lock lock(sparse.coalesced->mutex);
    if (!sparse.coalesced->done) {
        coalesce(tensor, sparse, *sparse.coalesced);
        sparse.coalesced->done = true;
    }
    return *sparse.coalesced;
}

} // namespace

void validateSparse(const StoredTensor& tensor) {
    const auto& sparse = std::get<Sparse>(tensor.encoding);
    const auto holdsIndices = [](const SharedTensor& part) {
        return traits(part->dtype).kind == DTypeKind::Integer;
    };
    const Shape& indices = sparse.indices->shape;
    bool fits = holdsIndices(sparse.indices) && indices.size() == (sparse.compressedIndices ? 1 : 2) &&
                indexedAxes(sparse) <= tensor.shape.size();
    if (fits) {
        Shape values(tensor.shape.begin() + static_cast<std::ptrdiff_t>(indexedAxes(sparse)),
                     tensor.shape.end());
        values.insert(values.begin(), indices.back());
        fits = values == sparse.values->shape;
    }
    if (fits && sparse.compressedIndices) {
        const std::int64_t lines = tensor.shape[sparse.layout == Sparse::Layout::CompressedRows ? 0 : 1];
        fits = holdsIndices(sparse.compressedIndices) &&
               sparse.compressedIndices->shape == Shape{checkedSum(lines, 1)};
    }
    if (!fits) {
        throw damagedFile("the parts of a sparse tensor do not fit its shape");
    }
}

void readSparseBox(const StoredTensor& tensor, const Box& box, std::byte* out) {
    const Sparse::Coalesced& stored = coalescedOf(tensor);
    const std::int64_t width = traits(tensor.dtype).bytes;
    forEachRunInBox(tensor.shape, box, [&](std::int64_t first, std::int64_t count) {
        std::memset(out, 0, count * width);
        for (auto at = std::ranges::lower_bound(stored.positions, first);
             at != stored.positions.end() && *at < first + count; ++at) {
            std::memcpy(out + (*at - first) * width,
                        &stored.elements[(at - stored.positions.begin()) * width], width);
        }
        out += count * width;
    });
}

StoredTensor storedElementsOf(const StoredTensor& tensor) {
    const Sparse::Coalesced& stored = coalescedOf(tensor);
    return StoredTensor::dense(tensor.dtype, {std::ssize(stored.positions)},
                               ByteRange::inMemory(stored.elements));
}

} // namespace loupe
