#include "ui/widgets/viewport.h"

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

constexpr double kFewestPixelsAcross = 6;

} // namespace

void Viewport::setScene(const QRectF& focus, const QRectF& bounds) {
    if (focus != m_focus || bounds != m_bounds) {
        m_focus = focus;
        m_bounds = bounds;
        m_pointer.reset();
        fit();
    }
}

QTransform Viewport::transform(const QSizeF& view) const {
    const double scale = m_zoom * std::min(view.width() / m_focus.width(), view.height() / m_focus.height());
    return QTransform()
        .translate(view.width() / 2, view.height() / 2)
        .scale(scale, scale)
        .translate(-m_centre.x(), -m_centre.y());
}

void Viewport::fit() {
    m_zoom = 1;
    m_centre = m_focus.center();
    emit changed();
}

void Viewport::zoomBy(double factor, std::optional<QPointF> anchor) {
    const double widest =
        std::min({1.0, m_focus.width() / m_bounds.width(), m_focus.height() / m_bounds.height()});
    const double closest = std::max(1.0, std::max(m_focus.width(), m_focus.height()) / kFewestPixelsAcross);
    const double before = std::exchange(m_zoom, std::clamp(m_zoom * factor, widest, closest));
    panBy((anchor.value_or(m_centre) - m_centre) * (1 - before / m_zoom));
}

void Viewport::panBy(const QPointF& distance) {
    m_centre = {std::clamp(m_centre.x() + distance.x(), m_bounds.left(), m_bounds.right()),
                std::clamp(m_centre.y() + distance.y(), m_bounds.top(), m_bounds.bottom())};
    emit changed();
}

void Viewport::point(std::optional<QPointF> at) {
    m_pointer = at && m_focus.contains(*at) ? at : std::nullopt;
    emit changed();
}

} // namespace loupe
