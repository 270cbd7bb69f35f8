#pragma once

#include "core/tensor/plane.h"

#include <QRectF>

namespace loupe {

/// Which cells of a plane a view shows. A long, thin plane is stretched to fill the view, and zooming in
/// first makes its cells square.
class CellCamera {
public:
    /// Another size fits the plane again.
    void setPlane(Cell size, bool mayStretch);
    void setViewSize(const QSizeF& size);

    /// Pixels for each cell, across and down.
    QSizeF cellSize() const;
    /// Along the axis that is not stretched.
    double scale() const { return std::max(m_scale, fittingScale()); }
    bool isFitted() const { return m_scale <= fittingScale(); }

    /// Points of the plane are (column, row).
    QPointF toPlane(const QPointF& pixel) const;
    QRectF toView(const CellRect& cells) const;
    CellRect visibleCells() const;

    void fit();
    void zoomBy(double factor, const QPointF& anchorPixel);
    void panBy(const QPointF& pixels);
    /// Brings a cell to the middle, at no less than this scale.
    void centreOn(Cell cell, double leastScale = 0);

private:
    double fittingScale() const;
    void keepInView();

    QSizeF m_plane{1, 1};
    QSizeF m_view{1, 1};
    bool m_mayStretch = true;
    double m_scale = 0;
    QPointF m_centre;
};

} // namespace loupe
