#pragma once

#include "ui/batch/batch_focus.h"
#include "ui/widgets/cell_grid.h"

#include <QComboBox>
#include <QLabel>

namespace loupe {

/// The current row's attention square: queries down, and keys across.
class AttentionView final : public QWidget {
    Q_OBJECT

public:
    explicit AttentionView(BatchFocus& focus);

    CellGrid& grid() const { return *m_grid; }

signals:
    void pointedAt(const QString& readout);

private:
    void offerKinds();
    void refresh();

    BatchFocus& m_focus;
    QLabel* m_title;
    QComboBox* m_kinds;
    CellGrid* m_grid;
};

} // namespace loupe
