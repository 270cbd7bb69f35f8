#pragma once

#include "core/tensor/numbers.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

/// Writes a part of a tensor as row-major elements of its `dtype`: dense, dequantized, and in this
/// machine's byte order. Time and memory follow the box, not the tensor.
void readBox(const StoredTensor& tensor, const Box& box, std::byte* out);

/// One element, exactly.
std::string readElementText(const StoredTensor& tensor, const Shape& index);

/// Boxes that are quick to read one after another. Throws if the tensor's values cannot be streamed.
Chunks chunksOf(const StoredTensor& tensor);

/// Why the tensor's values cannot be streamed; empty if they can.
std::string whyUnreadable(const StoredTensor& tensor);
void refuseUnreadable(const StoredTensor& tensor);

/// Reads boxes as floats or doubles, into buffers that it reuses.
template <class Number>
class NumberReader {
public:
    /// A complex element gives two numbers. The result lasts until the next read.
    std::span<Number> read(const StoredTensor& tensor, const Box& box) {
        const std::int64_t count = elementCount(box.size);
        m_bytes.resize(count * traits(tensor.dtype).bytes);
        m_numbers.resize(count * numbersPerElement(tensor.dtype));
        readBox(tensor, box, m_bytes.data());
        widen(tensor.dtype, m_bytes.data(), std::span(m_numbers));
        return m_numbers;
    }

    /// One number for each element: of a complex one, its real part.
    std::span<Number> readReal(const StoredTensor& tensor, const Box& box) {
        const std::span<Number> numbers = read(tensor, box);
        if (numbersPerElement(tensor.dtype) == 1) {
            return numbers;
        }
        for (std::size_t index = 0; 2 * index < numbers.size(); ++index) {
            numbers[index] = numbers[2 * index];
        }
        return numbers.first(numbers.size() / 2);
    }

    /// The last box, before it was widened.
    const std::vector<std::byte>& bytes() const { return m_bytes; }

private:
    std::vector<std::byte> m_bytes;
    std::vector<Number> m_numbers;
};

/// All of a small tensor.
std::vector<double> readNumbers(const StoredTensor& tensor);

} // namespace loupe
