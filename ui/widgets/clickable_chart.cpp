#include "ui/widgets/clickable_chart.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QFocusEvent>
#include <QKeyEvent>
#include <QLineF>
#include <QMouseEvent>

#include <algorithm>

namespace loupe {

ClickableChart::ClickableChart(const QString& name) : Chart(name), m_ring(framed(row({}), "ring")) {
    setFocusPolicy(Qt::TabFocus);
    m_ring->setParent(this);
    m_ring->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_ring->hide();
    plot().axisRect()->setMinimumMargins({10, 30, 14, 4});
    connect(&plot(), &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { pointAt(markNear(event->position())); });
    connect(&plot(), &QCustomPlot::mouseRelease, this, [this](const QMouseEvent* event) {
        if (const auto mark = markNear(event->position()); mark && event->button() == Qt::LeftButton) {
            // Queued, because choosing redraws the plot, which is still handling this click.
            QMetaObject::invokeMethod(
                this,
                [this, index = *mark] {
                    if (index < markCount()) {
                        emit chosen(index);
                    }
                },
                Qt::QueuedConnection);
        }
    });
}

void ClickableChart::replaceMarks(const QString& title) {
    m_title = title;
    if (!hasFocus() || m_current >= markCount()) {
        m_current.reset();
        m_ring->hide();
    }
    redraw();
}

void ClickableChart::drawTitle() {
    addCaption(m_title, theme().text, {0, 0}, Qt::AlignLeft | Qt::AlignBottom);
}

std::optional<std::size_t> ClickableChart::markNear(QPointF pixel) const {
    constexpr double kReach = 10;
    std::optional<std::size_t> nearest;
    std::pair least(kReach, 0.0);
    for (std::size_t mark = 0; mark < markCount(); ++mark) {
        const QRectF bounds = boundsOf(mark);
        const QPointF inside(std::clamp(pixel.x(), bounds.left(), bounds.right()),
                             std::clamp(pixel.y(), bounds.top(), bounds.bottom()));
        if (const std::pair distance(QLineF(pixel, inside).length(), QLineF(pixel, bounds.center()).length());
            distance < least) {
            least = distance;
            nearest = mark;
        }
    }
    return nearest;
}

void ClickableChart::pointAt(std::optional<std::size_t> mark) {
    m_current = mark;
    m_ring->setVisible(mark.has_value());
    if (mark) {
        m_ring->setGeometry(boundsOf(*mark).toAlignedRect().adjusted(-2, -2, 2, 2));
    }
    plot().setCursor(mark ? Qt::PointingHandCursor : Qt::ArrowCursor);
    emit pointedAt(mark ? readoutOf(*mark) : QString());
}

void ClickableChart::keyPressEvent(QKeyEvent* event) {
    if (m_current &&
        (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space)) {
        emit chosen(*m_current);
    } else if (markCount() > 0 && (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)) {
        pointAt(m_current ? (*m_current + (event->key() == Qt::Key_Right ? 1 : markCount() - 1)) % markCount()
                          : 0);
    } else {
        Chart::keyPressEvent(event);
    }
}

void ClickableChart::leaveEvent(QEvent* /*event*/) {
    pointAt(std::nullopt);
}

void ClickableChart::focusInEvent(QFocusEvent* /*event*/) {
    pointAt(markCount() > 0 ? std::optional<std::size_t>(0) : std::nullopt);
}

void ClickableChart::focusOutEvent(QFocusEvent* /*event*/) {
    pointAt(std::nullopt);
}

} // namespace loupe
