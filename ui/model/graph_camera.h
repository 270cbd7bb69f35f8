#pragma once

#include <QRectF>
#include <QTransform>

namespace loupe {

/// Which part of a drawing a view shows.
class GraphCamera {
public:
    void setScene(const QRectF& bounds) { m_bounds = bounds; }
    /// What was in the middle across stays there.
    void setViewSize(const QSizeF& size);

    double zoom() const { return m_zoom; }
    QTransform toView() const;
    QRectF visible() const { return {m_corner, m_view / m_zoom}; }
    bool showsAll() const { return visible().contains(m_bounds); }

    void fit();
    /// All of it if that can be read, and otherwise its top, around `x`.
    void start(double x);
    /// Keeps the view's point `anchor` where it is.
    void zoomTo(double zoom, const QPointF& anchor);
    void panBy(const QPointF& pixels);
    void centreOn(const QPointF& place);
    /// Moves no further than it must, unless the area is far away. It zooms in if text could not be read.
    void bringIntoView(const QRectF& area);

private:
    double fittingZoom() const;

    QRectF m_bounds{0, 0, 1, 1};
    QSizeF m_view{1, 1};
    QPointF m_corner;
    double m_zoom = 1;
};

} // namespace loupe
