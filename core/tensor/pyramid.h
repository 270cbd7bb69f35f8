#pragma once

#include "core/base/progress.h"
#include "core/tensor/plane.h"

namespace loupe {

/// A part of a plane in fewer cells. Each keeps the value of largest magnitude among those that it covers,
/// where infinity beats any number and NaN beats infinity, so that no outlier is averaged away.
struct Reduction {
    CellRect rect;
    Cell step{1, 1};
    /// Row by row: floats with their sign bit moved last, which compare as integers in that order.
    std::vector<std::uint32_t> keys;

    Cell size() const {
        return {(rect.size.row - 1) / step.row + 1, (rect.size.column - 1) / step.column + 1};
    }
    static float valueOf(std::uint32_t key) { return std::bit_cast<float>(std::rotr(key, 1)); }

    /// The keys of a grid whose lines lie at these rows and columns of the plane. A cell of the grid takes in
    /// every key that begins inside it, or else the one that it lies on.
    std::vector<std::uint32_t> sample(const std::vector<std::int64_t>& rowEdges,
                                      const std::vector<std::int64_t>& columnEdges) const;
};

Reduction reducePlane(const Plane& plane, const CellRect& rect, Cell step, const Progress& progress);

/// Reductions of a whole plane, each half the size of the one before, in at most 90 MB.
class Pyramid {
public:
    Pyramid(const Plane& plane, const Progress& progress);

    /// The steps of a view that has this many cells to a pixel. A short axis keeps its detail, because
    /// views stretch it.
    Cell stepFor(double cellsPerPixel) const;
    /// The coarsest that has those steps or finer ones, or else the finest.
    const Reduction& level(Cell step) const;

private:
    Cell m_size;
    std::vector<Reduction> m_levels;
};

} // namespace loupe
