#include "core/tensor/box.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <utility>

namespace loupe {
namespace {

template <int Width>
void copyAxis(const std::byte* from, const Shape& fromStrides, std::byte* to, const Shape& toStrides,
              const Shape& size, std::size_t axis) {
    const std::int64_t fromStep = size[axis] > 1 ? fromStrides[axis] * Width : 0;
    const std::int64_t toStep = toStrides[axis] * Width;
    const bool innermost = axis + 1 == size.size();
    if (innermost && fromStep == Width && toStep == Width) {
        std::memcpy(to, from, size[axis] * Width);
        return;
    }
    for (std::int64_t index = 0, count = size[axis]; index < count; ++index) {
        if (innermost) {
            std::memcpy(to + index * toStep, from + index * fromStep, Width);
        } else {
            copyAxis<Width>(from + index * fromStep, fromStrides, to + index * toStep, toStrides, size,
                            axis + 1);
        }
    }
}

} // namespace

std::int64_t positionOf(const Shape& index, const Shape& shape) {
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        position = position * shape[axis] + index[axis];
    }
    return position;
}

Shape indexAt(std::int64_t position, const Shape& shape) {
    Shape index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
        index[axis] = position % shape[axis];
    }
    return index;
}

void forEachRunInBox(const Shape& shape, const Box& box,
                     const std::function<void(std::int64_t, std::int64_t)>& visit) {
    Shape outer = box.size;
    std::int64_t length = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        length *= std::exchange(outer[axis], 1);
        if (box.size[axis] != shape[axis]) {
            break;
        }
    }
    const std::int64_t origin = positionOf(box.start, shape);
    for (std::int64_t run = 0, runs = length == 0 ? 0 : elementCount(outer); run < runs; ++run) {
        visit(origin + positionOf(indexAt(run, outer), shape), length);
    }
}

std::vector<Box> boxesOfRun(const Shape& shape, std::int64_t first, std::int64_t count) {
    std::vector<Box> boxes;
    while (count > 0) {
        Box& box = boxes.emplace_back(Box::at(indexAt(first, shape)));
        std::int64_t length = 1;
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            box.size[axis] = std::min(shape[axis] - box.start[axis], count / length);
            length *= box.size[axis];
            if (box.size[axis] != shape[axis]) {
                break;
            }
        }
        first += length;
        count -= length;
    }
    return boxes;
}

Chunks::Chunks(Shape shape, std::int64_t limit)
    : m_shape(std::move(shape)), m_chunk(m_shape), m_grid(m_shape) {
    if (elementCount(m_shape) == 0) {
        return;
    }
    for (std::size_t axis = m_shape.size(); axis-- > 0;) {
        m_chunk[axis] = std::clamp<std::int64_t>(limit, 1, m_shape[axis]);
        m_grid[axis] = (m_shape[axis] - 1) / m_chunk[axis] + 1;
        limit /= m_shape[axis];
    }
    m_count = elementCount(m_grid);
}

Box Chunks::operator[](std::int64_t number) const {
    Box box{indexAt(number, m_grid), m_chunk};
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
        box.start[axis] *= m_chunk[axis];
        box.size[axis] = std::min(m_chunk[axis], m_shape[axis] - box.start[axis]);
    }
    return box;
}

void copyStrided(const std::byte* from, const Shape& fromStrides, std::byte* to, const Shape& toStrides,
                 const Shape& size, int width) {
    if (size.empty()) {
        std::memcpy(to, from, width);
        return;
    }
    constexpr std::array kByWidth{copyAxis<1>, copyAxis<2>, copyAxis<4>, copyAxis<8>, copyAxis<16>};
    kByWidth.at(std::countr_zero(static_cast<unsigned>(width)))(from, fromStrides, to, toStrides, size, 0);
}

} // namespace loupe
