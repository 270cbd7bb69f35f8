#pragma once

#include "core/jobs/model/scene.h"

#include <QPixmap>
#include <QWidget>

namespace loupe {

/// The whole drawing, small, with the part on show framed. A click or a drag moves the frame.
class Minimap final : public QWidget {
    Q_OBJECT
public:
    explicit Minimap(QWidget* parent);

    /// It takes no more than `room`.
    void showScene(const GraphScene& scene, const SceneColours& colours, const Emphasis& emphasis,
                   const QSize& room);
    void frame(const QRectF& visible);

signals:
    void placeChosen(const QPointF& place);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QPixmap m_picture;
    QTransform m_toMap;
    QRectF m_visible;
};

} // namespace loupe
