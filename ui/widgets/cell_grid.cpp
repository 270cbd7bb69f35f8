#include "ui/widgets/cell_grid.h"

#include "ui/widgets/theme.h"
#include "ui/widgets/view_keys.h"

#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QKeySequence>
#include <QPainter>
#include <QPen>
#include <QScrollBar>

namespace loupe {
namespace {

constexpr int kGridMargin = 8;
constexpr int kUprightTitleHeight = 22;
constexpr double kGridZoomStep = 1.4;

} // namespace

CellGrid::CellGrid(const QString& name) {
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
}

void CellGrid::setContent(GridContent content) {
    if (content.size != m_content.size) {
        m_anchor = m_current = {};
        horizontalScrollBar()->setValue(0);
        verticalScrollBar()->setValue(0);
    }
    m_content = std::move(content);
    updateScrollBars();
}

void CellGrid::setFitted(bool fitted) {
    m_zoom = fitted ? 0 : 1;
    updateScrollBars();
}

GridFrame CellGrid::frame() const {
    const int top = !m_content.columnTitle            ? kGridMargin
                    : m_content.columnTitleHeight > 0 ? m_content.columnTitleHeight
                                                      : kUprightTitleHeight;
    const QRect area =
        viewport()->rect().adjusted(m_content.rowTitle ? m_content.rowTitleWidth : kGridMargin, top, 0, 0);
    const auto side = [this](int usual, int room, std::int64_t count) {
        const double fitting =
            std::max(1, room - kGridMargin) / static_cast<double>(std::max<std::int64_t>(1, count));
        return std::max(usual * m_zoom, std::min<double>(usual, fitting));
    };
    QSizeF cell(side(m_content.cellSize.width(), area.width(), m_content.size.column),
                side(m_content.cellSize.height(), area.height(), m_content.size.row));
    if (m_content.size.row == m_content.size.column &&
        m_content.cellSize.width() == m_content.cellSize.height()) {
        cell = cell.boundedTo(cell.transposed());
    }
    return {area, {verticalScrollBar()->value(), horizontalScrollBar()->value()}, cell};
}

void CellGrid::updateScrollBars() {
    const GridFrame shown = frame();
    const auto fit = [](QScrollBar* bar, std::int64_t count, double room) {
        const int page = std::max(1, static_cast<int>(room));
        bar->setRange(0, std::max(0, static_cast<int>(count) - page));
        bar->setPageStep(page);
        bar->setSingleStep(std::max(1, page / 30));
    };
    fit(horizontalScrollBar(), m_content.size.column, shown.area.width() / shown.cellSize.width());
    fit(verticalScrollBar(), m_content.size.row, shown.area.height() / shown.cellSize.height());
    viewport()->update();
}

void CellGrid::reveal(Cell cell) {
    for (const auto& [bar, index] :
         {std::pair{verticalScrollBar(), cell.row}, {horizontalScrollBar(), cell.column}}) {
        if (index >= 0 && (index < bar->value() || index >= bar->value() + bar->pageStep())) {
            bar->setValue(static_cast<int>(index) - (bar->pageStep() / 2));
        }
    }
}

std::string CellGrid::picture() {
    QBuffer buffer;
    viewport()->grab().save(&buffer, "png");
    return buffer.data().toStdString();
}

void CellGrid::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().panel);
    if (m_content.size.row == 0 || m_content.size.column == 0 || frame().area.isEmpty()) {
        return;
    }
    paintGrid(painter, m_content, frame());
    if (hasFocus()) {
        painter.setClipRect(frame().area);
        painter.setPen(QPen(theme().text, 1, Qt::DotLine));
        painter.drawRect(rectOf(m_current).adjusted(0, 0, -2, -2));
    }
}

void CellGrid::resizeEvent(QResizeEvent* /*event*/) {
    updateScrollBars();
}

void CellGrid::zoomTo(double zoom, QPointF anchor) {
    const Cell before = frame().cellAt(anchor);
    m_zoom = std::min(zoom, 2.0);
    m_zoom = std::abs(m_zoom - 1) < 0.17 ? 1 : m_zoom;
    updateScrollBars();
    const Cell after = frame().cellAt(anchor);
    horizontalScrollBar()->setValue(
        static_cast<int>(horizontalScrollBar()->value() + before.column - after.column));
    verticalScrollBar()->setValue(static_cast<int>(verticalScrollBar()->value() + before.row - after.row));
}

double CellGrid::shownZoom() const {
    const QSizeF cell = frame().cellSize;
    return std::min(cell.width() / m_content.cellSize.width(), cell.height() / m_content.cellSize.height());
}

void CellGrid::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomTo(shownZoom() * std::pow(kGridZoomStep, event->angleDelta().y() / 120.0), event->position());
    } else if (verticalScrollBar()->maximum() == 0 || event->modifiers().testFlag(Qt::ShiftModifier)) {
        static_cast<QObject*>(horizontalScrollBar())->event(event);
    } else {
        QAbstractScrollArea::wheelEvent(event);
    }
}

std::optional<Cell> CellGrid::cellAt(QPointF pixel) const {
    Cell cell = frame().cellAt(pixel);
    cell.column = pixel.x() < frame().area.left() ? -1 : cell.column;
    const bool isInside =
        cell.row >= frame().first.row && cell.row < m_content.size.row && cell.column < m_content.size.column;
    return isInside ? std::optional(cell) : std::nullopt;
}

void CellGrid::choose(Cell cell, bool extends, bool adds) {
    m_anchor = extends ? m_anchor : cell;
    m_current = {cell.row, std::max<std::int64_t>(0, cell.column)};
    viewport()->update();
    emit chosen(m_anchor, cell, adds);
}

QString CellGrid::chosenText() const {
    constexpr std::int64_t kMostCellsCopied = 1'000'000;
    const bool isRows = m_anchor.column < 0;
    const std::int64_t left = isRows ? 0 : std::min(m_anchor.column, m_current.column);
    const std::int64_t width =
        isRows ? m_content.size.column : std::abs(m_anchor.column - m_current.column) + 1;
    const std::int64_t top = std::min(m_anchor.row, m_current.row);
    const std::int64_t height =
        std::min(std::abs(m_anchor.row - m_current.row), kMostCellsCopied / width) + 1;
    QStringList lines;
    for (std::int64_t row = top; row < top + height; ++row) {
        QStringList texts;
        for (std::int64_t column = left; column < left + width; ++column) {
            const GridCell cell = m_content.at({row, column}, true);
            const bool isColourAlone = cell.lines.isEmpty() && !cell.isAbsent && m_content.readout;
            texts << (isColourAlone ? m_content.readout({row, column}) : cell.lines.value(0));
        }
        lines << texts.join('\t');
    }
    return lines.join('\n');
}

void CellGrid::announce(std::optional<Cell> cell) {
    emit pointedAt(cell && cell->column >= 0 && m_content.readout ? m_content.readout(*cell) : QString());
}

void CellGrid::mousePressEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position()); cell && event->button() == Qt::LeftButton) {
        choose(*cell, event->modifiers().testFlag(Qt::ShiftModifier),
               event->modifiers().testFlag(Qt::ControlModifier));
    }
}

void CellGrid::mouseMoveEvent(QMouseEvent* event) {
    const auto cell = cellAt(event->position());
    announce(cell);
    if (cell && event->buttons().testFlag(Qt::LeftButton) && *cell != m_current && *cell != m_anchor) {
        choose(*cell, true, false);
    }
}

void CellGrid::leaveEvent(QEvent* /*event*/) {
    announce(std::nullopt);
}

void CellGrid::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool shifts = event->modifiers().testFlag(Qt::ShiftModifier);
    const bool jumps = key == Qt::Key_Home || key == Qt::Key_End;
    const std::optional<Cell> step =
        jumps ? Cell{0, (key == Qt::Key_Home ? -1 : 1) * m_content.size.column} : arrowStepOf(*event, 1);
    if (m_content.size.row == 0 || m_content.size.column == 0) {
        event->ignore();
    } else if (step) {
        m_current = {std::clamp<std::int64_t>(m_current.row + step->row, 0, m_content.size.row - 1),
                     std::clamp<std::int64_t>(m_current.column + step->column, 0, m_content.size.column - 1)};
        if (shifts) {
            choose(m_current, true, false);
        } else {
            m_anchor = m_current;
        }
        reveal(m_current);
        announce(m_current);
        viewport()->update();
    } else if (key == Qt::Key_Space || key == Qt::Key_Return || key == Qt::Key_Enter) {
        choose({m_current.row, shifts ? -1 : m_current.column}, false,
               event->modifiers().testFlag(Qt::ControlModifier));
    } else if (key == Qt::Key_F && event->modifiers() == Qt::NoModifier) {
        setFitted(m_zoom != 0);
    } else if (const int steps = zoomStepsOf(*event); steps != 0) {
        zoomTo(shownZoom() * std::pow(kGridZoomStep, steps), frame().area.topLeft());
    } else if (event->matches(QKeySequence::Copy)) {
        QApplication::clipboard()->setText(chosenText());
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace loupe
