#pragma once

#include "core/tensor/plane.h"
#include "ui/widgets/grid_painter.h"

#include <QAbstractScrollArea>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>

namespace loupe {

/// A grid of any size that asks only for the cells on show. Ctrl and the wheel, + and - zoom; F fits it, and
/// again returns. The arrow keys move the current cell, and Space or Return chooses it. Ctrl+C copies.
class CellGrid final : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit CellGrid(const QString& name);

    /// Content of the same size keeps its place.
    void setContent(GridContent content);
    const GridContent& content() const { return m_content; }
    void setFitted(bool fitted);
    /// Scrolls until the cell is on show.
    void reveal(Cell cell);
    /// In the viewport.
    QRectF rectOf(Cell cell) const { return frame().rectOf(cell); }
    /// What is on show, as PNG.
    std::string picture();

signals:
    /// A column of -1 is the row's title. With Shift or a drag, `from` is where the range began.
    void chosen(loupe::Cell from, loupe::Cell to, bool adds);
    void pointedAt(const QString& readout);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    GridFrame frame() const;
    std::optional<Cell> cellAt(QPointF pixel) const;
    void updateScrollBars();
    double shownZoom() const;
    void zoomTo(double zoom, QPointF anchor);
    void choose(Cell cell, bool extends, bool adds);
    /// The block that was last chosen, or the current cell, separated by tabs.
    QString chosenText() const;
    void announce(std::optional<Cell> cell);

    GridContent m_content;
    double m_zoom = 1; ///< 0 fits each axis
    Cell m_anchor;
    Cell m_current;
};

} // namespace loupe
