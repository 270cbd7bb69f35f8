#pragma once

#include "core/tensor/stored_tensor.h"

namespace loupe {

struct Cell {
    std::int64_t row = 0;
    std::int64_t column = 0;

    bool operator==(const Cell&) const = default;
};

struct CellRect {
    Cell start;
    Cell size;

    Cell end() const { return {start.row + size.row, start.column + size.column}; }
    bool contains(const CellRect& other) const;
};

/// How a tensor is laid out in rows and columns.
struct Layout {
    /// All of the tensor: a kernel's last two axes make a tile, and a vector is wrapped into rows.
    bool tiled = false;
    /// Otherwise these two axes, at the index `fixed` in the others.
    std::size_t rowAxis = 0;
    std::size_t columnAxis = 1;
    Shape fixed;

    bool operator==(const Layout&) const = default;
};

/// Tiles for kernels, stacks of maps and vectors; otherwise the two longest axes.
Layout usualLayout(const Shape& shape);
/// Convolution kernels, maps of one channel each, or one input's feature maps.
bool hasTiles(const Shape& shape);
/// One input's channels, which are more than a picture's and do not come last.
bool isFeatureMaps(const Shape& shape);

/// A tensor that is not empty, as a matrix.
class Plane {
public:
    /// With `compact`, several output channels' kernels share a row of tiles, to make the whole nearly
    /// square.
    Plane(SharedTensor tensor, Layout layout, bool compact = true);

    const StoredTensor& tensor() const { return *m_tensor; }
    const Layout& layout() const { return m_layout; }
    Cell size() const { return m_size; }
    Cell tileSize() const { return m_tile; }
    /// The end of the last row of tiles, which may hold none.
    CellRect vacancy() const;

    /// Nothing in the vacancy.
    std::optional<Shape> indexOf(Cell cell) const;
    Cell cellOf(const Shape& index) const;

    /// Row by row. Complex values give their real parts, and the vacancy zeros.
    std::vector<float> read(const CellRect& rect) const;

private:
    std::vector<float> readTiles(const CellRect& rect) const;

    SharedTensor m_tensor;
    Layout m_layout;
    Cell m_size;
    Cell m_tile{1, 1};
    std::int64_t m_tilesAcross = 1;
    std::int64_t m_tileCount = 1;
};

} // namespace loupe
