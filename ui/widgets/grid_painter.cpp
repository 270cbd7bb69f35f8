#include "ui/widgets/grid_painter.h"

#include "ui/widgets/theme.h"

#include <QBrush>
#include <QImage>
#include <QPainter>
#include <QPen>

namespace loupe {
namespace {

constexpr double kSmallestOutlinedCell = 9;
constexpr int kNoteHeight = 14;

QFont noteFont() {
    QFont font = monoFont();
    font.setPixelSize(10);
    return font;
}

Cell visibleEnd(const GridContent& content, const GridFrame& frame) {
    const Cell last = frame.cellAt(frame.area.bottomRight());
    return {std::min(content.size.row, last.row + 1), std::min(content.size.column, last.column + 1)};
}

/// One sample for each cell, or for each few pixels where cells are smaller than that.
void paintOverview(QPainter& painter, const GridContent& content, const GridFrame& frame) {
    constexpr double kPixelsInSample = 3;
    const Cell end = visibleEnd(content, frame);
    const Cell cells{end.row - frame.first.row, end.column - frame.first.column};
    const QRectF target(frame.rectOf(frame.first).topLeft(), frame.rectOf(end).topLeft());
    QImage image(
        static_cast<int>(std::min<double>(cells.column, std::ceil(target.width() / kPixelsInSample))),
        static_cast<int>(std::min<double>(cells.row, std::ceil(target.height() / kPixelsInSample))),
        QImage::Format_ARGB32_Premultiplied);
    for (int y = 0; y < image.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        for (int x = 0; x < image.width(); ++x) {
            const GridCell cell = content.at({frame.first.row + (y * cells.row / image.height()),
                                              frame.first.column + (x * cells.column / image.width())},
                                             false);
            line[x] = cell.isAbsent ? 0
                                    : (cell.isSelected        ? theme().accent
                                       : cell.frame.isValid() ? cell.frame
                                                              : cell.fill)
                                          .rgb();
        }
    }
    painter.drawImage(target, image);
}

void paintCellText(QPainter& painter, const QRectF& rect, const GridCell& cell, const QFont& font,
                   const QFont& small) {
    const QColor ink = cell.ink.isValid()                               ? cell.ink
                       : (qGray(cell.fill.rgb()) < 140) == theme().dark ? theme().text
                                                                        : theme().panel;
    QRectF line = rect.adjusted(2, 0, -2,
                                -kNoteHeight * static_cast<double>(cell.lines.size() - 1) -
                                    (cell.lines.size() > 1 ? 2 : 0));
    for (bool isNote = false; const QString& text : cell.lines) {
        painter.setFont(isNote ? small : font);
        painter.setPen(isNote ? blended(ink, cell.fill, 0.3F) : ink);
        const bool surelyFits = static_cast<double>(text.size()) * 13 < line.width();
        painter.drawText(line, Qt::AlignCenter | Qt::TextDontClip,
                         surelyFits ? text
                                    : painter.fontMetrics().elidedText(text, Qt::ElideRight,
                                                                       static_cast<int>(line.width())));
        line = {line.left(), line.bottom() - (isNote ? 0 : 2), line.width(), kNoteHeight};
        isNote = true;
    }
}

void paintCellShape(QPainter& painter, const QRectF& rect, const GridCell& cell) {
    painter.fillRect(rect, cell.fill);
    if (cell.isHatched) {
        painter.fillRect(rect, QBrush(blended(cell.fill, theme().muted, 0.35F), Qt::BDiagPattern));
    }
    if (cell.isSelected || cell.frame.isValid()) {
        painter.setPen(QPen(cell.isSelected ? theme().accent : cell.frame, cell.isSelected ? 2 : 1,
                            Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.drawRect(cell.isSelected ? rect.adjusted(1, 1, -1, -1) : rect.adjusted(0, 0, -1, -1));
    }
    if (cell.startsGroup) {
        painter.fillRect(QRectF(rect.left() - 2, rect.top(), 2, rect.height()), theme().text);
    }
}

void paintCells(QPainter& painter, const GridContent& content, const GridFrame& frame) {
    const Cell end = visibleEnd(content, frame);
    const bool withText = frame.cellSize.height() >= content.cellSize.height() &&
                          frame.cellSize.width() >= 0.6 * content.cellSize.width();
    const QFont font = painter.font();
    const QFont small = noteFont();
    const double gap = frame.cellSize.height() > 20 ? 2 : 1;
    for (std::int64_t row = frame.first.row; row < end.row; ++row) {
        for (std::int64_t column = frame.first.column; column < end.column; ++column) {
            if (const GridCell cell = content.at({row, column}, withText); !cell.isAbsent) {
                const QRectF rect = frame.rectOf({row, column}).adjusted(0, 0, -gap, -gap).toRect();
                paintCellShape(painter, rect, cell);
                paintCellText(painter, rect, cell, font, small);
            }
        }
    }
}

/// Every 1st, 2nd, 5th, 10th and so on, so that titles have this much room.
std::int64_t titleStep(double cellPixels, double room) {
    std::int64_t step = 1;
    for (int turn = 0; static_cast<double>(step) * cellPixels < room; ++turn) {
        step = turn % 3 == 1 ? step / 2 * 5 : step * 2;
    }
    return step;
}

void paintTitles(QPainter& painter, const GridContent& content, const GridFrame& frame) {
    const Cell end = visibleEnd(content, frame);
    painter.setFont(noteFont());
    painter.setPen(theme().muted);
    const auto elided = [&](const QString& title, int room) {
        return painter.fontMetrics().elidedText(title, Qt::ElideRight, room);
    };
    const std::int64_t down = titleStep(frame.cellSize.height(), 11);
    for (std::int64_t row = (frame.first.row + down - 1) / down * down; row < end.row && content.rowTitle;
         row += down) {
        const QRectF place(0, frame.rectOf({row, 0}).center().y() - 8, frame.area.left() - 6, 14);
        painter.drawText(place, Qt::AlignRight | Qt::AlignVCenter,
                         elided(content.rowTitle(row), frame.area.left() - 8));
    }
    const bool isUpright = content.columnTitleHeight == 0;
    const std::int64_t across =
        titleStep(frame.cellSize.width(),
                  isUpright ? (7.0 * static_cast<double>(std::to_string(end.column).size())) + 6 : 13);
    for (std::int64_t column = (frame.first.column + across - 1) / across * across;
         column < end.column && content.columnTitle; column += across) {
        painter.save();
        painter.translate(frame.rectOf({0, column}).center().x() - 1, frame.area.top() - 3);
        painter.rotate(isUpright ? 0 : -90);
        const int room = isUpright ? static_cast<int>(frame.cellSize.width() * static_cast<double>(across))
                                   : frame.area.top() - 6;
        painter.drawText(isUpright ? QRect(-room / 2, -14, room, 14) : QRect(0, -7, room, 14),
                         isUpright ? Qt::AlignCenter : Qt::AlignVCenter,
                         elided(content.columnTitle(column), room));
        painter.restore();
    }
}

} // namespace

void paintGrid(QPainter& painter, const GridContent& content, const GridFrame& frame) {
    painter.save();
    painter.setClipRect(frame.area.adjusted(-2, 0, 0, 0));
    if (std::min(frame.cellSize.width(), frame.cellSize.height()) < kSmallestOutlinedCell) {
        paintOverview(painter, content, frame);
    } else {
        paintCells(painter, content, frame);
    }
    if (content.overlay) {
        content.overlay(painter, [&](Cell cell) { return frame.rectOf(cell); });
    }
    painter.restore();
    paintTitles(painter, content, frame);
}

} // namespace loupe
