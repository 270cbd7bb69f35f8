#pragma once

#include "core/tensor/plane.h"

#include <QColor>
#include <QRectF>
#include <QStringList>

#include <cmath>

class QPainter;

namespace loupe {

struct GridCell {
    bool isAbsent = false;
    QColor fill; ///< opaque
    bool isHatched = false;
    bool isSelected = false;
    bool startsGroup = false;
    QColor frame; ///< none unless it is valid
    QColor ink;   ///< by default, whatever shows on the fill
    /// The first is the cell's text, and the rest are small notes.
    QStringList lines;
};

struct GridContent {
    Cell size;
    QSize cellSize{24, 24};
    /// `withText` is false where cells are too small for it.
    std::function<GridCell(Cell, bool withText)> at;
    std::function<QString(std::int64_t)> rowTitle;
    std::function<QString(std::int64_t)> columnTitle;
    std::function<QString(Cell)> readout;
    int rowTitleWidth = 36;
    /// Above 0, column titles are written upwards in this much room.
    int columnTitleHeight = 0;
    /// Draws over the cells, given where each lies.
    std::function<void(QPainter&, const std::function<QRectF(Cell)>&)> overlay;
};

/// Which cells are on show, and where.
struct GridFrame {
    QRect area; ///< of the cells, inside the titles
    Cell first;
    QSizeF cellSize;

    QRectF rectOf(Cell cell) const {
        return {area.topLeft() + QPointF(static_cast<double>(cell.column - first.column) * cellSize.width(),
                                         static_cast<double>(cell.row - first.row) * cellSize.height()),
                cellSize};
    }
    /// It may lie outside the grid.
    Cell cellAt(QPointF pixel) const {
        return {first.row +
                    static_cast<std::int64_t>(std::floor((pixel.y() - area.top()) / cellSize.height())),
                first.column +
                    static_cast<std::int64_t>(std::floor((pixel.x() - area.left()) / cellSize.width()))};
    }
};

void paintGrid(QPainter& painter, const GridContent& content, const GridFrame& frame);

} // namespace loupe
