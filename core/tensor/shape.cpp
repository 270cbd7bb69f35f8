#include "core/tensor/shape.h"

#include "core/base/bytes.h"
#include "core/base/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace loupe {

void refuseRank(std::int64_t rank) {
    if (rank < 0 || std::cmp_greater(rank, kMaxRank)) {
        throw damagedFile(fmt::format("a tensor has {} axes, and the limit is {}", rank, kMaxRank));
    }
}

std::int64_t elementCount(const Shape& shape) {
    refuseRank(std::ssize(shape));
    std::int64_t count = 1;
    for (const std::int64_t size : shape) {
        if (size < 0) {
            throw damagedFile(fmt::format("a tensor has the shape {}", formatShape(shape)));
        }
        count =
            checkedProduct(count, std::max<std::int64_t>(size, 1)); // an empty tensor's strides must fit too
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

Shape columnMajorStrides(const Shape& shape) {
    Shape strides;
    std::int64_t stride = 1;
    for (const std::int64_t size : shape) {
        strides.push_back(stride);
        stride = checkedProduct(stride, std::max<std::int64_t>(size, 1));
    }
    return strides;
}

Shape rowMajorStrides(const Shape& shape) {
    Shape strides = columnMajorStrides({shape.rbegin(), shape.rend()});
    std::ranges::reverse(strides);
    return strides;
}

std::string formatShape(const Shape& shape) {
    return fmt::format("[{}]", fmt::join(shape, ", "));
}

} // namespace loupe
