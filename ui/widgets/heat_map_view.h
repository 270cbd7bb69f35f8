#pragma once

#include "core/image/qt/value_colours.h"
#include "core/tensor/pyramid.h"
#include "ui/widgets/cell_camera.h"

#include <QPainter>
#include <QWidget>

namespace loupe {

/// A plane of any size. Frames come from its pyramid and never wait for the file; where that is too coarse,
/// the view asks for detail. The wheel zooms, a drag pans, and a click or the arrow keys pick a cell.
class HeatMapView final : public QWidget {
    Q_OBJECT

public:
    HeatMapView();

    /// A plane of the same size keeps the zoom.
    void setPlane(std::shared_ptr<const Plane> plane, std::shared_ptr<const Pyramid> pyramid);
    /// Values outside `typical` are ringed while they are too small to see.
    void setColours(const ValueColours& colours, std::pair<double, double> typical);
    void setDetail(Reduction detail);

    void fit();
    /// With `zoom`, comes close enough to see the cell.
    void pick(std::optional<Cell> cell, bool zoom = false);
    std::optional<Cell> picked() const { return m_picked; }
    const CellCamera& camera() const { return m_camera; }

signals:
    void detailWanted(const loupe::CellRect& rect, loupe::Cell step);
    void cellPointedAt(std::optional<loupe::Cell> cell);
    void cellPicked(loupe::Cell cell);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    Cell wantedStep() const;
    const Reduction& source() const;
    void cameraMoved();
    std::optional<Cell> cellAt(const QPointF& pixel) const;
    void stepPicked(Cell step);
    void paintTileGaps(QPainter& painter) const;

    std::shared_ptr<const Plane> m_plane;
    std::shared_ptr<const Pyramid> m_pyramid;
    std::optional<Reduction> m_detail;
    std::optional<Reduction> m_requested; ///< without keys
    ValueColours m_colours;
    std::pair<double, double> m_typical;
    CellCamera m_camera;
    std::optional<Cell> m_picked;
    QPointF m_pressedAt;
    QPointF m_draggedTo;
};

} // namespace loupe
