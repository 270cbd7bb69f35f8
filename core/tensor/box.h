#pragma once

#include "core/tensor/shape.h"

#include <functional>

namespace loupe {

/// A rectangular part of a tensor.
struct Box {
    Shape start;
    Shape size;

    static Box whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }
    static Box at(const Shape& index) { return {index, Shape(index.size(), 1)}; }
};

/// Between an index and its position in row-major order.
std::int64_t positionOf(const Shape& index, const Shape& shape);
Shape indexAt(std::int64_t position, const Shape& shape);

/// The box as runs of consecutive positions, in order.
void forEachRunInBox(const Shape& shape, const Box& box,
                     const std::function<void(std::int64_t first, std::int64_t count)>& visit);
/// A run of consecutive positions as a few boxes, in order.
std::vector<Box> boxesOfRun(const Shape& shape, std::int64_t first, std::int64_t count);

/// A shape cut into boxes of at most `limit` elements, which follow each other in row-major order.
class Chunks {
public:
    Chunks(Shape shape, std::int64_t limit);

    const Shape& shape() const { return m_shape; }
    std::int64_t count() const { return m_count; }
    Box operator[](std::int64_t number) const;

private:
    Shape m_shape;
    Shape m_chunk;
    Shape m_grid;
    std::int64_t m_count = 0;
};

/// Copies elements of `width` bytes between two strided layouts of the same size.
void copyStrided(const std::byte* from, const Shape& fromStrides, std::byte* to, const Shape& toStrides,
                 const Shape& size, int width);

} // namespace loupe
