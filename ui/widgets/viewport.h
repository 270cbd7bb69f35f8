#pragma once

#include <QObject>
#include <QRectF>
#include <QTransform>

#include <optional>

namespace loupe {

/// The zoom, pan and pointer that several views of one scene share, so that they move together.
class Viewport final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    /// `focus` is what fills a view at first; `bounds` is how far the user may pan. Other sizes reset the
    /// zoom.
    void setScene(const QRectF& focus, const QRectF& bounds);
    const QRectF& focus() const { return m_focus; }

    /// From the scene to a view of this size.
    QTransform transform(const QSizeF& view) const;
    /// 1 when the focus fits.
    double zoom() const { return m_zoom; }

    void fit();
    /// Keeps the scene's point `anchor` where it is.
    void zoomBy(double factor, std::optional<QPointF> anchor = std::nullopt);
    void panBy(const QPointF& distance);

    std::optional<QPointF> pointer() const { return m_pointer; }
    void point(std::optional<QPointF> at);

signals:
    void changed();

private:
    QRectF m_focus{0, 0, 1, 1};
    QRectF m_bounds;
    QPointF m_centre;
    double m_zoom = 1;
    std::optional<QPointF> m_pointer;
};

} // namespace loupe
