#include "ui/widgets/cell_camera.h"

#include <cmath>
#include <utility>

namespace loupe {
namespace {

constexpr double kLargestFittedCell = 72;
constexpr double kLargestCell = 120;

} // namespace

void CellCamera::setPlane(Cell size, bool mayStretch) {
    m_mayStretch = mayStretch;
    if (const QSizeF plane(size.column, size.row); std::exchange(m_plane, plane) != plane) {
        fit();
    }
}

void CellCamera::setViewSize(const QSizeF& size) {
    m_view = size.expandedTo({1, 1});
    keepInView();
}

double CellCamera::fittingScale() const {
    return std::min(
        {m_view.width() / m_plane.width(), m_view.height() / m_plane.height(), kLargestFittedCell});
}

QSizeF CellCamera::cellSize() const {
    const QSizeF filling = QSizeF(m_view.width() / m_plane.width(), m_view.height() / m_plane.height())
                               .boundedTo({kLargestFittedCell, kLargestFittedCell});
    const bool stretches = m_mayStretch && std::max(filling.width(), filling.height()) > 2 * fittingScale();
    return QSizeF(scale(), scale()).expandedTo(stretches ? filling : QSizeF());
}

QPointF CellCamera::toPlane(const QPointF& pixel) const {
    return m_centre + QPointF((pixel.x() - m_view.width() / 2) / cellSize().width(),
                              (pixel.y() - m_view.height() / 2) / cellSize().height());
}

QRectF CellCamera::toView(const CellRect& cells) const {
    const QSizeF cell = cellSize();
    return {(cells.start.column - m_centre.x()) * cell.width() + m_view.width() / 2,
            (cells.start.row - m_centre.y()) * cell.height() + m_view.height() / 2,
            cells.size.column * cell.width(), cells.size.row * cell.height()};
}

CellRect CellCamera::visibleCells() const {
    const QPointF from = toPlane({0, 0});
    const QPointF to = toPlane({m_view.width(), m_view.height()});
    const auto clamped = [](double edge, double most) {
        return static_cast<std::int64_t>(std::clamp(edge, 0.0, most));
    };
    const Cell start{clamped(from.y(), m_plane.height() - 1), clamped(from.x(), m_plane.width() - 1)};
    return {start,
            {clamped(std::ceil(to.y()), m_plane.height()) - start.row,
             clamped(std::ceil(to.x()), m_plane.width()) - start.column}};
}

void CellCamera::fit() {
    m_scale = 0;
    keepInView();
}

void CellCamera::zoomBy(double factor, const QPointF& anchorPixel) {
    const QPointF anchor = toPlane(anchorPixel);
    m_scale = std::min(scale() * factor, kLargestCell);
    m_scale = isFitted() ? 0 : m_scale;
    m_centre += anchor - toPlane(anchorPixel);
    keepInView();
}

void CellCamera::panBy(const QPointF& pixels) {
    m_centre += toPlane(pixels) - toPlane({0, 0});
    keepInView();
}

void CellCamera::centreOn(Cell cell, double leastScale) {
    m_scale = std::max(m_scale, leastScale);
    m_centre = {cell.column + 0.5, cell.row + 0.5};
    keepInView();
}

void CellCamera::keepInView() {
    const auto kept = [](double centre, double length, double shown) {
        return shown >= length ? length / 2 : std::clamp(centre, shown / 2, length - shown / 2);
    };
    m_centre = {kept(m_centre.x(), m_plane.width(), m_view.width() / cellSize().width()),
                kept(m_centre.y(), m_plane.height(), m_view.height() / cellSize().height())};
}

} // namespace loupe
