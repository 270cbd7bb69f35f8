#pragma once

#include "ui/widgets/viewport.h"

#include <QImage>
#include <QPainterPath>
#include <QWidget>

#include <vector>

namespace loupe {

/// Pictures laid over each other in a Viewport's scene. The wheel zooms, a drag pans, and the arrow
/// keys move the pointer one pixel.
class PictureView final : public QWidget {
    Q_OBJECT
public:
    struct Sheet {
        QImage image;
        QRectF rect;
        double opacity = 1;
    };

    /// It keeps its width at any zoom.
    struct Outline {
        QPainterPath path;
        QColor colour = Qt::white;
        QString label;
        bool isStrong = false;
    };

    explicit PictureView(Viewport& viewport);

    /// From the bottom up.
    void setSheets(std::vector<Sheet> sheets);
    /// The first lies on top.
    void setOutlines(std::vector<Outline> outlines);
    /// Shrinks this view's scene, so that a rectangle around the viewport's focus fits where the focus would.
    void setFrame(const QRectF& frame) { m_frame = frame; }
    /// The left button then drags out a rectangle, and the other buttons pan.
    void setDrawsRegions(bool draws) { m_drawsRegions = draws; }
    /// With a radius, in the scene's units, the left button and Space paint, and the other buttons pan.
    void setBrush(double radius) { m_brush = radius; }

signals:
    void stroked(QPointF from, QPointF to);
    /// By the left button without a drag, or by Space.
    void clicked(QPointF at);
    void regionDrawn(QRectF region);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QTransform toView() const;
    QPointF toScene(const QPointF& position) const;
    void stepPointer(const QPointF& step);

    Viewport& m_viewport;
    std::vector<Sheet> m_sheets;
    std::vector<Outline> m_outlines;
    QRectF m_frame;
    QPointF m_grabbed;
    std::optional<QPointF> m_pressed; ///< in the view, until the button has moved far enough for a drag
    std::optional<QRectF> m_drawn;
    bool m_drawsRegions = false;
    double m_brush = 0;
};

} // namespace loupe
