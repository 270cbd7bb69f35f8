#pragma once

#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"

namespace loupe {

/// Indices from `first` to `last`, both included.
struct IndexSpan {
    std::int64_t first;
    std::int64_t last;

    static IndexSpan of(const Box& box, std::size_t axis) {
        return {box.start[axis], box.start[axis] + box.size[axis] - 1};
    }
    std::int64_t count() const { return last - first + 1; }
    IndexSpan inGroupsOf(std::int64_t size) const { return {first / size, last / size}; }
    /// The 32-bit words that hold these fields of a stream of bits.
    IndexSpan inWords(int bits) const { return {first * bits / 32, ((last + 1) * bits - 1) / 32}; }
};

/// A rectangle of a matrix in memory, under the matrix's own indices. Floats are converted; for any other
/// `Element` the matrix must have that width.
template <class Element>
class Patch {
public:
    Patch(const StoredTensor& matrix, IndexSpan rows, IndexSpan columns)
        : m_rows(rows), m_columns(columns), m_values(rows.count() * columns.count()) {
        const Box box{{rows.first, columns.first}, {rows.count(), columns.count()}};
        if constexpr (std::is_same_v<Element, float>) {
            std::ranges::copy(NumberReader<float>().readReal(matrix, box), m_values.begin());
        } else {
            readBox(matrix, box, reinterpret_cast<std::byte*>(m_values.data()));
        }
    }

    Element operator()(std::int64_t row, std::int64_t column) const {
        return m_values[(row - m_rows.first) * m_columns.count() + column - m_columns.first];
    }

private:
    IndexSpan m_rows;
    IndexSpan m_columns;
    std::vector<Element> m_values;
};

/// Field `index` of a stream of bits that fills 32-bit words from their low ends. `wordAt` gives a word.
template <class WordAt>
int fieldOfStream(std::int64_t index, int bits, const WordAt& wordAt) {
    const std::int64_t word = index * bits / 32;
    const auto shift = static_cast<int>(index * bits % 32);
    std::uint32_t field = wordAt(word) >> shift;
    if (shift + bits > 32) {
        field |= wordAt(word + 1) << (32 - shift);
    }
    return static_cast<int>(field & ((1U << bits) - 1));
}

/// Fills a box of a matrix with `valueAt(row, column)`.
template <class ValueAt>
void fillBox(const Box& box, float* out, const ValueAt& valueAt) {
    for (std::int64_t row = box.start[0]; row < box.start[0] + box.size[0]; ++row) {
        for (std::int64_t column = box.start[1]; column < box.start[1] + box.size[1]; ++column) {
            *out++ = valueAt(row, column);
        }
    }
}

inline StoredTensor asRow(const StoredTensor& tensor) {
    return reshaped(tensor, {1, tensor.elementCount()});
}

inline bool isMatrixOf(const SharedTensor& tensor, DType dtype) {
    return tensor && tensor->shape.size() == 2 && tensor->dtype == dtype;
}

inline bool isRealMatrix(const SharedTensor& tensor) {
    return tensor && tensor->shape.size() == 2 && traits(tensor->dtype).kind == DTypeKind::Float;
}

/// The sixteen values of a four-bit float (E2M1).
inline constexpr std::array<float, 16> kFourBitFloats{0,     0.5,  1,  1.5,  2,  3,  4,  6,
                                                      -0.0F, -0.5, -1, -1.5, -2, -3, -4, -6};

} // namespace loupe
