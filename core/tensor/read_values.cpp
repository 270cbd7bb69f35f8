#include "core/tensor/read_values.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/sparse.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace loupe {
namespace {

// A chunk and its widened copy fit in a core's cache.
constexpr std::int64_t kChunkElements = 1 << 16;
// A transposed tensor takes a read for each column of a chunk, so its chunks must have many rows.
constexpr std::int64_t kScatteredChunkElements = 1 << 22;

/// Reads a strided view in few calls: a compact part at once with its gaps, and any other as two halves.
class Gatherer {
public:
    Gatherer(const Strided& layout, int width, Shape size)
        : m_layout(layout), m_width(width), m_size(std::move(size)), m_outStrides(rowMajorStrides(m_size)) {}

    void gather(std::int64_t offset, std::byte* out) {
        constexpr std::int64_t kCheapBytes = 16 << 10;
        constexpr std::int64_t kLargestSpanBytes = 4 << 20;
        const std::int64_t count = elementCount(m_size);
        const std::int64_t extent = stridedExtent(m_size, m_layout.strides);
        const std::int64_t bytes = extent * m_width;
        bool inPlace = extent == count;
        std::size_t widest = 0;
        for (std::size_t axis = 0; axis < m_size.size(); ++axis) {
            if (m_size[axis] > 1) {
                inPlace = inPlace && m_layout.strides[axis] == m_outStrides[axis];
                widest =
                    m_size[widest] == 1 || m_layout.strides[axis] > m_layout.strides[widest] ? axis : widest;
            }
        }
        if (inPlace) {
            m_layout.storage->bytes.read(offset * m_width, out, bytes);
        } else if (bytes <= kCheapBytes || (bytes <= kLargestSpanBytes && extent / 16 <= count)) {
            m_span.resize(bytes);
            m_layout.storage->bytes.read(offset * m_width, m_span.data(), bytes);
            copyStrided(m_span.data(), m_layout.strides, out, m_outStrides, m_size, m_width);
        } else {
            const std::int64_t whole = m_size[widest];
            const std::int64_t half = whole / 2;
            m_size[widest] = half;
            gather(offset, out);
            m_size[widest] = whole - half;
            gather(offset + half * m_layout.strides[widest], out + half * m_outStrides[widest] * m_width);
            m_size[widest] = whole;
        }
    }

private:
    const Strided& m_layout;
    int m_width;
    Shape m_size;
    Shape m_outStrides;
    std::vector<std::byte> m_span;
};

void decodeBox(const StoredTensor& tensor, const Strided& layout, const Box& box, std::byte* out) {
    const int width = traits(tensor.dtype).bytes;
    const int parts = numbersPerElement(tensor.dtype);
    const std::int64_t count = elementCount(box.size) * parts;
    Gatherer(layout, width, box.size)
        .gather(std::inner_product(box.start.begin(), box.start.end(), layout.strides.begin(), layout.offset),
                out);
    for (std::int64_t index = 0; layout.storage->bigEndian && index < count; ++index) {
        std::reverse(out + index * (width / parts), out + (index + 1) * (width / parts));
    }
    if (tensor.dtype == DType::Bool) {
        std::transform(out, out + count, out, [](std::byte flag) { return std::byte{flag != std::byte{}}; });
    }
    if (layout.negated || layout.conjugated) {
        std::vector<double> numbers(count);
        widen(tensor.dtype, out, std::span(numbers));
        for (std::int64_t index = 0; index < count; ++index) {
            numbers[index] *= layout.negated != (layout.conjugated && index % parts == 1) ? -1 : 1;
        }
        narrow(tensor.dtype, numbers, out);
    }
}

void decodeBox(const StoredTensor& tensor, const Quantized& quantized, const Box& box, std::byte* out) {
    const bool perChannel = quantized.scales->elementCount() != 1;
    const auto alongAxis = [&](const StoredTensor& part) {
        NumberReader<float> reader;
        const auto read =
            reader.read(part, perChannel ? Box{{box.start[quantized.axis]}, {box.size[quantized.axis]}}
                                         : Box::whole(part.shape));
        return std::vector(read.begin(), read.end());
    };
    const std::vector<float> scales = alongAxis(*quantized.scales);
    const std::vector<float> zeroPoints = alongAxis(*quantized.zeroPoints);
    const std::size_t stride = perChannel ? rowMajorStrides(box.size)[quantized.axis] : 1;

    NumberReader<double> reader;
    const std::span<double> numbers = reader.read(*quantized.integers, box);
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        const std::size_t channel = index / stride % scales.size();
        numbers[index] = (numbers[index] - zeroPoints[channel]) * scales[channel];
    }
    narrow(tensor.dtype, numbers, out);
}

void decodeBox(const StoredTensor& /*tensor*/, const Scaled& scaled, const Box& box, std::byte* out) {
    Box blocks = box;
    for (std::size_t axis = 0; axis < box.size.size(); ++axis) {
        blocks.start[axis] = box.start[axis] / scaled.block[axis];
        blocks.size[axis] =
            (box.start[axis] + box.size[axis] - 1) / scaled.block[axis] + 1 - blocks.start[axis];
    }
    // The scales may lack the last axes, along which there is then one block.
    Box stored = blocks;
    stored.start.resize(scaled.scales->shape.size(), 0);
    stored.size.resize(scaled.scales->shape.size(), 1);
    NumberReader<float> scaleReader;
    NumberReader<float> codeReader;
    const std::span<float> scales = scaleReader.read(*scaled.scales, stored);
    const std::span<float> values = codeReader.read(*scaled.codes, box);

    const std::size_t last = box.size.size() - 1;
    for (std::int64_t at = 0; at < std::ssize(values);) {
        Shape place = indexAt(at, box.size);
        const std::int64_t leftInBlock =
            scaled.block[last] - (box.start[last] + place[last]) % scaled.block[last];
        const std::int64_t run = std::min(leftInBlock, box.size[last] - place[last]);
        for (std::size_t axis = 0; axis <= last; ++axis) {
            place[axis] = (box.start[axis] + place[axis]) / scaled.block[axis] - blocks.start[axis];
        }
        const float scale = scales[positionOf(place, blocks.size)];
        for (float& value : values.subspan(at, run)) {
            value *= scale;
        }
        at += run;
    }
    std::memcpy(out, values.data(), values.size_bytes());
}

void decodeBox(const StoredTensor& tensor, const Sparse& /*sparse*/, const Box& box, std::byte* out) {
    readSparseBox(tensor, box, out);
}

void decodeBox(const StoredTensor& /*tensor*/, const Computed& computed, const Box& box, std::byte* out) {
    computed.read(box, out);
}

Error unreadableValues(const StoredTensor& tensor) {
    return Error("the tensor's values cannot be read: " + whyUnreadable(tensor));
}

void decodeBox(const StoredTensor& tensor, const NoValues& /*none*/, const Box& /*box*/, std::byte* /*out*/) {
    throw unreadableValues(tensor);
}

} // namespace

void readBox(const StoredTensor& tensor, const Box& box, std::byte* out) {
    if (elementCount(box.size) > 0) {
        std::visit([&](const auto& encoding) { decodeBox(tensor, encoding, box, out); }, tensor.encoding);
    }
}

std::string readElementText(const StoredTensor& tensor, const Shape& index) {
    std::array<std::byte, 16> element{};
    readBox(tensor, Box::at(index), element.data());
    return formatElement(tensor.dtype, element.data());
}

void refuseUnreadable(const StoredTensor& tensor) {
    if (!whyUnreadable(tensor).empty()) {
        throw unreadableValues(tensor);
    }
}

Chunks chunksOf(const StoredTensor& tensor) {
    refuseUnreadable(tensor);
    return {tensor.shape, tensor.isScattered() ? kScatteredChunkElements : kChunkElements};
}

std::string whyUnreadable(const StoredTensor& tensor) {
    if (const auto* none = std::get_if<NoValues>(&tensor.encoding)) {
        return none->reason;
    }
    return !tensor.isInflated()
               ? ""
               : fmt::format("it is sparse or expanded, and makes {} out of {}",
                             formatCount(tensor.elementCount(), "value"), formatBytes(tensor.byteCount()));
}

std::vector<double> readNumbers(const StoredTensor& tensor) {
    refuseUnreadable(tensor);
    NumberReader<double> reader;
    const std::span<double> numbers = reader.read(tensor, Box::whole(tensor.shape));
    return {numbers.begin(), numbers.end()};
}

} // namespace loupe
