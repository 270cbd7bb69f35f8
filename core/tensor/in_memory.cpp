#include "core/tensor/in_memory.h"

#include "core/tensor/read_values.h"

#include <cmath>

namespace loupe {
namespace {

template <class Number, class Read>
std::vector<Number> readInChunks(const StoredTensor& tensor) {
    refuseUnreadable(tensor);
    std::vector<Number> numbers;
    numbers.reserve(tensor.elementCount());
    NumberReader<Read> reader;
    const Chunks chunks(tensor.shape, 1 << 18);
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
        for (const Read value : reader.readReal(tensor, chunks[chunk])) {
            constexpr Read kFarthest = 9e18;
            numbers.push_back(static_cast<Number>(std::is_same_v<Number, Read> || std::abs(value) < kFarthest
                                                      ? value
                                                      : std::copysign(kFarthest, value)));
        }
    }
    return numbers;
}

} // namespace

bool isFloating(const StoredTensor& tensor) {
    return traits(tensor.dtype).kind == DTypeKind::Float || traits(tensor.dtype).kind == DTypeKind::Complex;
}

std::vector<std::int64_t> readIntegers(const StoredTensor& tensor) {
    return readInChunks<std::int64_t, double>(tensor);
}

template <class Number>
std::vector<Number> readReals(const StoredTensor& tensor) {
    return readInChunks<Number, Number>(tensor);
}

template std::vector<float> readReals(const StoredTensor&);
template std::vector<double> readReals(const StoredTensor&);

FloatArray readFloats(const StoredTensor& tensor) {
    return {tensor.shape, readReals<float>(tensor)};
}

} // namespace loupe
