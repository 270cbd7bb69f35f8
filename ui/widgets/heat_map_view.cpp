#include "ui/widgets/heat_map_view.h"

#include "ui/widgets/heat_frame.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/view_keys.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QWheelEvent>
#include <QtEvents>

#include <cmath>

namespace loupe {
namespace {

constexpr double kHeatZoomStep = 1.4;
constexpr double kScaleOfPickedCell = 12;

bool isCoarser(Cell step, Cell wanted) {
    return step.row > wanted.row || step.column > wanted.column;
}

} // namespace

HeatMapView::HeatMapView() {
    setAccessibleName(tr("Heat map"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
    setMinimumSize(120, 120);
}

void HeatMapView::setPlane(std::shared_ptr<const Plane> plane, std::shared_ptr<const Pyramid> pyramid) {
    if (!m_plane || m_plane->size() != plane->size()) {
        m_picked.reset();
    }
    m_plane = std::move(plane);
    m_pyramid = std::move(pyramid);
    m_detail.reset();
    m_requested.reset();
    m_camera.setPlane(m_plane->size(), !m_plane->layout().tiled);
    cameraMoved();
}

void HeatMapView::setColours(const ValueColours& colours, std::pair<double, double> typical) {
    m_colours = colours;
    m_typical = typical;
    update();
}

void HeatMapView::setDetail(Reduction detail) {
    m_detail = std::move(detail);
    update();
}

void HeatMapView::fit() {
    m_camera.fit();
    cameraMoved();
}

void HeatMapView::pick(std::optional<Cell> cell, bool zoom) {
    m_picked = cell;
    if (cell && (zoom || !rect().contains(m_camera.toView({*cell, {1, 1}}).center().toPoint()))) {
        m_camera.centreOn(*cell, zoom ? kScaleOfPickedCell : 0);
    }
    cameraMoved();
}

Cell HeatMapView::wantedStep() const {
    return m_pyramid->stepFor(1 / (m_camera.scale() * devicePixelRatio()));
}

const Reduction& HeatMapView::source() const {
    const Reduction& level = m_pyramid->level(wantedStep());
    const bool tooCoarse = isCoarser(level.step, wantedStep());
    return tooCoarse && m_detail && m_detail->rect.contains(m_camera.visibleCells()) ? *m_detail : level;
}

void HeatMapView::cameraMoved() {
    update();
    if (!m_plane) {
        return;
    }
    const Cell step = wantedStep();
    const CellRect visible = m_camera.visibleCells();
    if (!isCoarser(m_pyramid->level(step).step, step) ||
        (m_requested && m_requested->step == step && m_requested->rect.contains(visible))) {
        return;
    }
    // With half a view to spare on each side, so that a pan seldom outruns it.
    const auto widened = [](std::int64_t first, std::int64_t count, std::int64_t unit, std::int64_t length) {
        const std::int64_t start = std::max<std::int64_t>(first - count / 2 - 16, 0) / unit * unit;
        return std::pair(start, std::min(first + count + count / 2 + 16, length) - start);
    };
    const auto [top, rows] = widened(visible.start.row, visible.size.row, step.row, m_plane->size().row);
    const auto [left, columns] =
        widened(visible.start.column, visible.size.column, step.column, m_plane->size().column);
    m_requested = Reduction{{{top, left}, {rows, columns}}, step};
    emit detailWanted(m_requested->rect, step);
}

void HeatMapView::paintEvent(QPaintEvent* /*event*/) {
    if (!m_plane) {
        return;
    }
    QPainter painter(this);
    const HeatFrame frame(source(), m_camera, devicePixelRatio());
    frame.paintCells(painter, m_colours);
    frame.paintNumbers(painter, m_colours);
    painter.fillRect(m_camera.toView(m_plane->vacancy()).intersected(rect()), theme().window);
    paintTileGaps(painter);
    frame.paintOutlierRings(painter, m_typical);
    if (m_picked) {
        const QRectF cell = m_camera.toView({*m_picked, {1, 1}});
        if (m_camera.scale() < 8) {
            paintRing(painter, cell.center(), 11, Qt::white);
        }
        for (const QPen& pen : {QPen(Qt::black, 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin),
                                QPen(Qt::white, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin)}) {
            painter.setPen(m_camera.scale() < 8 ? Qt::NoPen : pen);
            painter.drawRect(cell.adjusted(-1, -1, 1, 1));
        }
    }
    paintFocusFrame(painter, *this);
}

void HeatMapView::paintTileGaps(QPainter& painter) const {
    const Cell tile = m_plane->tileSize();
    const QSizeF pixels = m_camera.toView({{}, tile}).size();
    if (tile == Cell{1, 1} || m_camera.scale() < 2.5) {
        return;
    }
    const double gap = std::clamp(std::round(std::min(pixels.width(), pixels.height()) / 16), 1.0, 4.0);
    const CellRect visible = m_camera.visibleCells();
    for (std::int64_t row = (visible.start.row / tile.row + 1) * tile.row; row < visible.end().row;
         row += tile.row) {
        painter.fillRect(QRectF(0, std::round(m_camera.toView({{row, 0}}).top() - gap / 2), width(), gap),
                         theme().window);
    }
    for (std::int64_t column = (visible.start.column / tile.column + 1) * tile.column;
         column < visible.end().column; column += tile.column) {
        painter.fillRect(
            QRectF(std::round(m_camera.toView({{0, column}}).left() - gap / 2), 0, gap, height()),
            theme().window);
    }
}

void HeatMapView::resizeEvent(QResizeEvent* /*event*/) {
    m_camera.setViewSize(size());
    cameraMoved();
}

std::optional<Cell> HeatMapView::cellAt(const QPointF& pixel) const {
    const QPointF point = m_camera.toPlane(pixel);
    const Cell cell{static_cast<std::int64_t>(std::floor(point.y())),
                    static_cast<std::int64_t>(std::floor(point.x()))};
    return m_plane && CellRect{{}, m_plane->size()}.contains({cell, {1, 1}}) && m_plane->indexOf(cell)
               ? std::optional(cell)
               : std::nullopt;
}

void HeatMapView::wheelEvent(QWheelEvent* event) {
    m_camera.zoomBy(std::pow(kHeatZoomStep, event->angleDelta().y() / 120.0), event->position());
    cameraMoved();
    emit cellPointedAt(cellAt(event->position()));
}

void HeatMapView::mousePressEvent(QMouseEvent* event) {
    m_pressedAt = m_draggedTo = event->position();
}

void HeatMapView::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() == Qt::NoButton) {
        emit cellPointedAt(cellAt(event->position()));
        return;
    }
    m_camera.panBy(std::exchange(m_draggedTo, event->position()) - event->position());
    cameraMoved();
}

void HeatMapView::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position());
        cell && (event->position() - m_pressedAt).manhattanLength() < 4) {
        pick(cell);
        emit cellPicked(*cell);
    }
}

void HeatMapView::mouseDoubleClickEvent(QMouseEvent* event) {
    fit();
    m_draggedTo = event->position();
    m_pressedAt = {-100, -100};
}

void HeatMapView::leaveEvent(QEvent* /*event*/) {
    emit cellPointedAt(m_picked);
}

void HeatMapView::stepPicked(Cell step) {
    const auto from = m_picked ? m_picked : cellAt(rect().center());
    if (!from) {
        return;
    }
    const Cell next{std::clamp<std::int64_t>(from->row + step.row, 0, m_plane->size().row - 1),
                    std::clamp<std::int64_t>(from->column + step.column, 0, m_plane->size().column - 1)};
    if (m_plane->indexOf(next)) {
        pick(next);
        emit cellPicked(next);
    }
}

void HeatMapView::keyPressEvent(QKeyEvent* event) {
    if (const int steps = zoomStepsOf(*event); steps != 0) {
        m_camera.zoomBy(std::pow(kHeatZoomStep, steps),
                        m_picked ? m_camera.toView({*m_picked, {1, 1}}).center() : QRectF(rect()).center());
        cameraMoved();
    } else if (const std::optional<Cell> step = arrowStepOf(*event)) {
        stepPicked(*step);
    } else if (!copyPictureOn(*event, *this)) {
        QWidget::keyPressEvent(event);
    }
}

} // namespace loupe
