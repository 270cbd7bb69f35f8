#pragma once

#include "ui/batch/batch_focus.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/grid_painter.h"

#include <QLabel>

namespace loupe {

/// The kept tokens padded, as a PackedSequence and as flat data, each row in its own colour.
class LayoutsView final : public QWidget {
    Q_OBJECT

public:
    explicit LayoutsView(BatchFocus& focus);

signals:
    void pointedAt(const QString& readout);

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// One row of cells, cut into groups.
    struct Strip {
        CellGrid* grid;
        QLabel* caption;
        Integers cells;
        Integers groupStarts;
    };

    void refresh();
    void showStrip(const Strip& strip, const QSize& cellSize);
    void connectStrip(const Strip& strip);
    GridCell lookOf(std::int64_t cell, bool withText) const;

    BatchFocus& m_focus;
    CellGrid* m_padded;
    Strip m_packed;
    Strip m_flat;
    bool m_isStale = true;
};

} // namespace loupe
