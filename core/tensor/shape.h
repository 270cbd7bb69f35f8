#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loupe {

using Shape = std::vector<std::int64_t>;

/// NumPy's and PyTorch's own limit.
inline constexpr std::size_t kMaxRank = 64;

/// Throws if no tensor can have this many axes.
void refuseRank(std::int64_t rank);
/// Throws on a negative size, too many axes or an overflow, so it also vets a shape read from a file.
std::int64_t elementCount(const Shape& shape);

/// Strides count elements.
Shape rowMajorStrides(const Shape& shape);
Shape columnMajorStrides(const Shape& shape);

/// [64, 3, 7, 7]
std::string formatShape(const Shape& shape);

/// Values in memory, row-major: what core hands to callers that do not see LibTorch.
struct FloatArray {
    Shape shape;
    std::vector<float> values;
};

} // namespace loupe
