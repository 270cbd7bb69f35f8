#include "core/tensor/plane.h"

#include "core/tensor/read_values.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace loupe {

bool CellRect::contains(const CellRect& other) const {
    return other.start.row >= start.row && other.start.column >= start.column &&
           other.end().row <= end().row && other.end().column <= end().column;
}

bool isFeatureMaps(const Shape& shape) {
    if (shape.size() != 4 || shape[0] != 1) {
        return false;
    }
    const bool hasChannelsLast = shape[1] == shape[2] && shape[2] != shape[3];
    return shape[1] > 4 && !hasChannelsLast && std::max(shape[2], shape[3]) > 1;
}

bool hasTiles(const Shape& shape) {
    constexpr std::int64_t kWidestKernel = 32;
    constexpr std::int64_t kWidestMap = 1024;
    if (shape.size() != 4) {
        return false;
    }
    const bool isStackOfMaps = (shape[0] > 1 && shape[1] == 1) || isFeatureMaps(shape);
    const std::int64_t side = std::max(shape[2], shape[3]);
    return side > 1 && side <= (isStackOfMaps ? kWidestMap : kWidestKernel);
}

Layout usualLayout(const Shape& shape) {
    Layout layout{.tiled = shape.size() < 2 || hasTiles(shape), .fixed = Shape(shape.size(), 0)};
    if (!layout.tiled) {
        std::vector<std::size_t> axes(shape.size());
        std::iota(axes.begin(), axes.end(), 0);
        std::ranges::stable_sort(axes, std::greater(), [&](std::size_t axis) { return shape[axis]; });
        std::tie(layout.rowAxis, layout.columnAxis) = std::minmax(axes[0], axes[1]);
    }
    return layout;
}

Plane::Plane(SharedTensor tensor, Layout layout, bool compact)
    : m_tensor(std::move(tensor)), m_layout(std::move(layout)) {
    const Shape& shape = m_tensor->shape;
    if (!m_layout.tiled) {
        m_size = {shape[m_layout.rowAxis], shape[m_layout.columnAxis]};
        return;
    }
    m_tileCount = m_tensor->elementCount();
    if (shape.size() == 4) {
        m_tile = {shape[2], shape[3]};
        m_tileCount = shape[0] * shape[1];
        const std::int64_t together = isFeatureMaps(shape) ? 1 : shape[1]; // tiles that share a row
        const std::int64_t groups = m_tileCount / together;
        const double square =
            std::sqrt(static_cast<double>(groups * shape[2]) / static_cast<double>(together * shape[3]));
        m_tilesAcross = together * (compact ? std::clamp<std::int64_t>(std::llround(square), 1, groups) : 1);
    } else {
        const auto side = static_cast<std::uint64_t>(std::ceil(std::sqrt(m_tileCount)));
        m_tilesAcross = std::min<std::int64_t>(m_tileCount, std::max<std::uint64_t>(std::bit_ceil(side), 8));
    }
    m_size = {((m_tileCount - 1) / m_tilesAcross + 1) * m_tile.row, m_tilesAcross * m_tile.column};
}

CellRect Plane::vacancy() const {
    const std::int64_t used =
        m_layout.tiled ? ((m_tileCount - 1) % m_tilesAcross + 1) * m_tile.column : m_size.column;
    return {{m_size.row - m_tile.row, used}, {m_tile.row, m_size.column - used}};
}

std::optional<Shape> Plane::indexOf(Cell cell) const {
    if (!m_layout.tiled) {
        Shape index = m_layout.fixed;
        index[m_layout.rowAxis] = cell.row;
        index[m_layout.columnAxis] = cell.column;
        return index;
    }
    const std::int64_t tile = cell.row / m_tile.row * m_tilesAcross + cell.column / m_tile.column;
    const std::int64_t position =
        (tile * m_tile.row + cell.row % m_tile.row) * m_tile.column + cell.column % m_tile.column;
    return tile < m_tileCount ? std::optional(indexAt(position, m_tensor->shape)) : std::nullopt;
}

Cell Plane::cellOf(const Shape& index) const {
    if (!m_layout.tiled) {
        return {index[m_layout.rowAxis], index[m_layout.columnAxis]};
    }
    const Shape place = indexAt(positionOf(index, m_tensor->shape),
                                {m_size.row / m_tile.row, m_tilesAcross, m_tile.row, m_tile.column});
    return {place[0] * m_tile.row + place[2], place[1] * m_tile.column + place[3]};
}

std::vector<float> Plane::read(const CellRect& rect) const {
    if (m_layout.tiled) {
        return readTiles(rect);
    }
    Box box = Box::at(*indexOf(rect.start));
    box.size[m_layout.rowAxis] = rect.size.row;
    box.size[m_layout.columnAxis] = rect.size.column;
    NumberReader<float> reader;
    const std::span<float> values = reader.readReal(*m_tensor, box);
    std::vector<float> cells(values.begin(), values.end());
    if (m_layout.rowAxis > m_layout.columnAxis) {
        copyStrided(std::as_bytes(values).data(), {1, rect.size.row},
                    reinterpret_cast<std::byte*>(cells.data()), {rect.size.column, 1},
                    {rect.size.row, rect.size.column}, sizeof(float));
    }
    return cells;
}

std::vector<float> Plane::readTiles(const CellRect& rect) const {
    std::vector<float> cells(rect.size.row * rect.size.column);
    const std::int64_t area = m_tile.row * m_tile.column;
    NumberReader<float> reader;
    for (std::int64_t line = rect.start.row / m_tile.row; line * m_tile.row < rect.end().row; ++line) {
        // The tiles of one line follow each other in the tensor.
        const std::int64_t first = line * m_tilesAcross + rect.start.column / m_tile.column;
        const std::int64_t end =
            std::min(m_tileCount, line * m_tilesAcross + (rect.end().column - 1) / m_tile.column + 1);
        std::int64_t at = 0;
        for (const Box& box : boxesOfRun(m_tensor->shape, first * area, (end - first) * area)) {
            for (const float value : reader.readReal(*m_tensor, box)) {
                const std::int64_t row = line * m_tile.row + at % area / m_tile.column - rect.start.row;
                const std::int64_t column =
                    at / area * m_tile.column + at % m_tile.column - rect.start.column % m_tile.column;
                if (row >= 0 && row < rect.size.row && column >= 0 && column < rect.size.column) {
                    cells[row * rect.size.column + column] = value;
                }
                ++at;
            }
        }
    }
    return cells;
}

} // namespace loupe
