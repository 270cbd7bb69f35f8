#include "ui/widgets/picture_view.h"

#include "core/tensor/plane.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/view_keys.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QWheelEvent>

#include <cmath>
#include <ranges>
#include <utility>

namespace loupe {
namespace {

// From this many screen pixels for each of a picture's, they are drawn as squares.
constexpr double kCrispFrom = 4;
constexpr double kZoomStep = 1.25;

void drawCrosshair(QPainter& painter, const QPointF& at) {
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 170), 3), QPen(Qt::white, 1)}) {
        painter.setPen(pen);
        for (const QPointF& arm : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)}) {
            painter.drawLine(at + arm * 4, at + arm * 11);
        }
    }
}

double widthOf(const PictureView::Outline& outline) {
    return outline.isStrong ? 2.5 : 1.25;
}

void drawOutline(QPainter& painter, const QPainterPath& path, const PictureView::Outline& outline) {
    painter.strokePath(path, QPen(QColor(0, 0, 0, 150), widthOf(outline) + 1.5));
    painter.strokePath(path, QPen(outline.colour, widthOf(outline)));
}

/// A label that would cover an earlier one is left out.
void drawLabels(QPainter& painter, const std::vector<PictureView::Outline>& outlines,
                const QTransform& toView) {
    QRegion taken;
    for (const PictureView::Outline& outline : outlines) {
        QRectF tag(QPointF(), painter.fontMetrics().size(Qt::TextSingleLine, outline.label) + QSize(8, 2));
        tag.moveBottomLeft(toView.mapRect(outline.path.boundingRect()).topLeft() -
                           QPointF(widthOf(outline) / 2, 0));
        tag.moveTop(std::max(tag.top(), 0.0));
        tag.moveLeft(std::max(0.0, std::min(tag.left(), painter.window().width() - tag.width())));
        if (outline.label.isEmpty() || taken.intersects(tag.toRect())) {
            continue;
        }
        taken += tag.toRect();
        painter.fillRect(tag, outline.isStrong ? outline.colour : QColor(0, 0, 0, 170));
        painter.setPen(outline.isStrong ? QColor(Qt::black) : QColor(Qt::white));
        painter.drawText(tag, Qt::AlignCenter, outline.label);
    }
}

} // namespace

PictureView::PictureView(Viewport& viewport) : m_viewport(viewport) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
    setMinimumSize(120, 120);
    connect(&viewport, &Viewport::changed, this, qOverload<>(&QWidget::update));
}

void PictureView::setSheets(std::vector<Sheet> sheets) {
    m_sheets = std::move(sheets);
    update();
}

void PictureView::setOutlines(std::vector<Outline> outlines) {
    m_outlines = std::move(outlines);
    update();
}

QTransform PictureView::toView() const {
    const QTransform shared = m_viewport.transform(size());
    if (m_frame.isEmpty()) {
        return shared;
    }
    const auto scaleToFit = [&](const QRectF& rect) {
        return std::min(width() / rect.width(), height() / rect.height());
    };
    const double scale = std::min(scaleToFit(m_frame) / scaleToFit(m_viewport.focus()), 1.0);
    return shared * QTransform()
                        .translate(width() / 2.0, height() / 2.0)
                        .scale(scale, scale)
                        .translate(-width() / 2.0, -height() / 2.0);
}

void PictureView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const QTransform toView = this->toView();
    for (const Sheet& sheet : m_sheets) {
        const QRectF target = toView.mapRect(sheet.rect);
        painter.setRenderHint(QPainter::SmoothPixmapTransform,
                              target.width() < kCrispFrom * sheet.image.width());
        painter.setOpacity(sheet.opacity);
        painter.drawImage(target, sheet.image);
    }
    painter.setOpacity(1);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    for (const Outline& outline : m_outlines | std::views::reverse) {
        drawOutline(painter, toView.map(outline.path), outline);
    }
    drawLabels(painter, m_outlines, toView);
    if (m_drawn) {
        QPainterPath drawn;
        drawn.addRect(toView.mapRect(*m_drawn));
        drawOutline(painter, drawn, {});
    }
    if (const auto pointer = m_viewport.pointer(); pointer && !underMouse()) {
        drawCrosshair(painter, toView.map(*pointer));
    }
    if (const auto pointer = m_viewport.pointer(); pointer && m_brush > 0) {
        painter.setRenderHint(QPainter::Antialiasing);
        for (const QPen& pen : {QPen(QColor(0, 0, 0, 170), 3), QPen(Qt::white, 1)}) {
            painter.setPen(pen);
            painter.drawEllipse(toView.map(*pointer), m_brush * toView.m11(), m_brush * toView.m11());
        }
    }
    paintFocusFrame(painter, *this);
}

QPointF PictureView::toScene(const QPointF& position) const {
    return toView().inverted().map(position);
}

void PictureView::wheelEvent(QWheelEvent* event) {
    m_viewport.zoomBy(std::pow(kZoomStep, event->angleDelta().y() / 120.0), toScene(event->position()));
}

void PictureView::mousePressEvent(QMouseEvent* event) {
    m_grabbed = toScene(event->position());
    m_pressed = event->button() == Qt::LeftButton ? std::optional(event->position()) : std::nullopt;
    if (m_brush > 0 && event->button() == Qt::LeftButton) {
        emit stroked(m_grabbed, m_grabbed);
    }
}

void PictureView::mouseMoveEvent(QMouseEvent* event) {
    if (m_pressed &&
        (event->position() - *m_pressed).manhattanLength() >= QApplication::startDragDistance()) {
        m_pressed.reset();
    }
    if (m_drawsRegions && event->buttons() == Qt::LeftButton) {
        m_drawn = m_pressed ? std::nullopt
                            : std::optional(QRectF(m_grabbed, toScene(event->position())).normalized());
        update();
    } else if (m_brush > 0 && event->buttons() == Qt::LeftButton) {
        const QPointF to = toScene(event->position());
        emit stroked(std::exchange(m_grabbed, to), to);
    } else if (event->buttons() != Qt::NoButton) {
        m_viewport.panBy(m_grabbed - toScene(event->position()));
    }
    m_viewport.point(toScene(event->position()));
}

void PictureView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    if (const std::optional<QRectF> drawn = std::exchange(m_drawn, std::nullopt)) {
        update();
        emit regionDrawn(*drawn);
    } else if (std::exchange(m_pressed, std::nullopt)) {
        emit clicked(m_grabbed);
    }
}

void PictureView::mouseDoubleClickEvent(QMouseEvent* event) {
    m_viewport.fit();
    mousePressEvent(event);
}

void PictureView::leaveEvent(QEvent* /*event*/) {
    m_viewport.point(std::nullopt);
}

void PictureView::stepPointer(const QPointF& step) {
    const QPointF next = m_viewport.pointer().value_or(toScene(rect().center())) + step;
    if (m_viewport.focus().contains(next)) {
        m_viewport.point(next);
        if (!rect().contains(toView().map(next).toPoint())) {
            m_viewport.panBy(step);
        }
    }
}

void PictureView::keyPressEvent(QKeyEvent* event) {
    if (const int steps = zoomStepsOf(*event); steps != 0) {
        m_viewport.zoomBy(std::pow(kZoomStep, steps), m_viewport.pointer());
    } else if (const std::optional<Cell> step = arrowStepOf(*event)) {
        stepPointer(QPoint(static_cast<int>(step->column), static_cast<int>(step->row)));
    } else if (event->key() == Qt::Key_F && event->modifiers() == Qt::NoModifier) {
        m_viewport.fit();
    } else if (event->key() == Qt::Key_Space) {
        stepPointer({});
        emit stroked(m_viewport.pointer().value_or(QPointF()), m_viewport.pointer().value_or(QPointF()));
        emit clicked(m_viewport.pointer().value_or(QPointF()));
    } else if (!copyPictureOn(*event, *this)) {
        QWidget::keyPressEvent(event);
    }
}

} // namespace loupe
