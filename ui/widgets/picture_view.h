#pragma once

#include "ui/widgets/viewport.h"

#include <QImage>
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

    explicit PictureView(Viewport& viewport);

    /// From the bottom up.
    void setSheets(std::vector<Sheet> sheets);
    /// With a radius, in the scene's units, the left button and Space paint, and the other buttons pan.
    void setBrush(double radius) { m_brush = radius; }

signals:
    void stroked(QPointF from, QPointF to);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QPointF toScene(const QPointF& position) const;
    void stepPointer(const QPointF& step);

    Viewport& m_viewport;
    std::vector<Sheet> m_sheets;
    QPointF m_grabbed;
    double m_brush = 0;
};

} // namespace loupe
