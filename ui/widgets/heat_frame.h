#pragma once

#include "core/image/qt/value_colours.h"
#include "core/tensor/pyramid.h"
#include "ui/widgets/cell_camera.h"

class QPainter;

namespace loupe {

/// One frame of a heat map: the visible cells, reduced to at most one for each pixel.
class HeatFrame {
public:
    HeatFrame(const Reduction& source, const CellCamera& camera, double pixelRatio);

    void paintCells(QPainter& painter, const ValueColours& colours) const;
    /// Where cells are large enough to hold their numbers.
    void paintNumbers(QPainter& painter, const ValueColours& colours) const;
    /// Where cells are too small to see, rings the few most extreme of those outside the typical range.
    void paintOutlierRings(QPainter& painter, std::pair<double, double> typical) const;

private:
    Cell size() const { return {std::ssize(m_rowEdges) - 1, std::ssize(m_columnEdges) - 1}; }
    QRectF rectOf(std::int64_t key) const;

    const CellCamera& m_camera;
    bool m_exact;
    std::vector<std::int64_t> m_rowEdges;
    std::vector<std::int64_t> m_columnEdges;
    std::vector<std::uint32_t> m_keys;
};

/// A light line on a dark one, which shows on any colour.
void paintRing(QPainter& painter, const QPointF& centre, double radius, const QColor& colour);

} // namespace loupe
