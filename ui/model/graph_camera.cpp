#include "ui/model/graph_camera.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr double kViewMargin = 22;
constexpr double kLeastReadableZoom = 0.72;
constexpr double kClosestZoom = 24;
constexpr double kRoomForMinimap = 120;

} // namespace

void GraphCamera::setViewSize(const QSizeF& size) {
    m_corner.rx() += (m_view.width() - size.width()) / 2 / m_zoom;
    m_view = size;
}

QTransform GraphCamera::toView() const {
    // Whole pixels and a half, so that thin lines are crisp at a zoom of 1.
    const QPointF shift = (-m_corner * m_zoom).toPoint() + QPointF(0.5, 0.5);
    return QTransform::fromTranslate(shift.x(), shift.y()).scale(m_zoom, m_zoom);
}

double GraphCamera::fittingZoom() const {
    const QSizeF room = (m_view - QSizeF(2, 2) * kViewMargin).expandedTo({1, 1});
    return std::min({room.width() / m_bounds.width(), room.height() / m_bounds.height(), 1.25});
}

void GraphCamera::fit() {
    m_zoom = fittingZoom();
    centreOn(m_bounds.center());
}

void GraphCamera::start(double x) {
    if (fittingZoom() >= kLeastReadableZoom) {
        m_zoom = std::min(fittingZoom(), 1.0);
        return centreOn(m_bounds.center());
    }
    const double byWidth = (m_view.width() - 2 * kViewMargin - kRoomForMinimap) / m_bounds.width();
    const bool fitsAcross = byWidth >= 0.85 * kLeastReadableZoom;
    m_zoom = fitsAcross ? std::min(byWidth, 1.0) : kLeastReadableZoom;
    centreOn({(fitsAcross ? m_bounds.center().x() : x) + kRoomForMinimap / 2 / m_zoom,
              m_bounds.top() + (m_view.height() / 2 - kViewMargin) / m_zoom});
}

void GraphCamera::zoomTo(double zoom, const QPointF& anchor) {
    const QPointF held = m_corner + anchor / m_zoom;
    m_zoom = std::clamp(zoom, std::min({fittingZoom() * 0.8, m_zoom, 0.5}), kClosestZoom);
    m_corner = held - anchor / m_zoom;
    panBy({});
}

void GraphCamera::panBy(const QPointF& pixels) {
    centreOn(visible().center() - pixels / m_zoom);
}

void GraphCamera::centreOn(const QPointF& place) {
    const QPointF half(m_view.width() / 2 / m_zoom, m_view.height() / 2 / m_zoom);
    const QPointF slack = half * 0.7; // some of the drawing always stays in view
    m_corner = QPointF(std::clamp(place.x(), m_bounds.left() - slack.x(), m_bounds.right() + slack.x()),
                       std::clamp(place.y(), m_bounds.top() - slack.y(), m_bounds.bottom() + slack.y())) -
               half;
}

void GraphCamera::bringIntoView(const QRectF& area) {
    if (m_zoom < kLeastReadableZoom / 2 || !visible().intersects(area.adjusted(-200, -120, 200, 120))) {
        m_zoom = m_zoom < kLeastReadableZoom / 2 ? 1 : m_zoom;
        const bool fitsAcross =
            m_bounds.width() * m_zoom + 2 * kViewMargin + kRoomForMinimap <= m_view.width();
        const double x =
            fitsAcross ? m_bounds.center().x() + kRoomForMinimap / 2 / m_zoom : area.center().x();
        centreOn({x, std::min(area.center().y(), area.top() + visible().height() / 3)});
    }
    const double margin = kViewMargin / m_zoom;
    const QRectF wanted = area.adjusted(-margin, -margin, margin, margin);
    // Its top and left win, if it is larger than the view.
    m_corner.rx() = std::min(std::max(m_corner.x(), wanted.right() - visible().width()), wanted.left());
    m_corner.ry() = std::min(std::max(m_corner.y(), wanted.bottom() - visible().height()), wanted.top());
}

} // namespace loupe
