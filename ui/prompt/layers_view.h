#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/widgets/cell_grid.h"

#include <QLabel>

namespace loupe {

/// The logit lens: what the model would say if it stopped after each layer.
class LayersView final : public QWidget {
    Q_OBJECT

public:
    explicit LayersView(const DecisionFocus& focus);

    CellGrid& grid() const { return *m_grid; }

signals:
    void pointedAt(const QString& readout);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();

    const DecisionFocus& m_focus;
    QLabel* m_note;
    CellGrid* m_grid;
};

} // namespace loupe
