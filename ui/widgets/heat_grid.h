#pragma once

#include "core/tensor/plane.h"

#include <QWidget>

#include <functional>

namespace loupe {

class CellGrid;
class ColourBar;

/// Positive figures under named rows and columns, coloured on a log scale. The columns fill its width.
class HeatGrid final : public QWidget {
    Q_OBJECT
public:
    struct Figure {
        double value = qQNaN(); ///< NaN where there is none
        bool isBroken = false;  ///< the tensor has NaN or infinity
        bool isMarked = false;  ///< a finding is about it
    };

    struct Figures {
        QStringList rows;
        QStringList columns;
        std::function<Figure(Cell)> at;
        std::function<QString(Cell)> readout;
    };

    explicit HeatGrid(const QString& name);

    void showFigures(Figures figures);
    /// Outlines a cell and some columns. A row of -1 is no cell.
    void select(Cell cell, std::vector<std::int64_t> columns = {});

    CellGrid& cells() const { return *m_cells; }
    /// For the owner to place.
    ColourBar* colourBar() const { return m_bar; }

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void paintSelection(QPainter& painter, const std::function<QRectF(Cell)>& rectOf) const;

    CellGrid* m_cells;
    ColourBar* m_bar;
    Figures m_figures;
    double m_least = 1;
    double m_most = 1;
    Cell m_selected{-1, -1};
    std::vector<std::int64_t> m_selectedColumns;
};

} // namespace loupe
