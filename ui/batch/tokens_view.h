#pragma once

#include "ui/batch/batch_focus.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/filter_box.h"

#include <QCheckBox>
#include <QLabel>

namespace loupe {

/// The grid of tokens with its layers, and below it the current row's features.
class TokensView final : public QWidget {
    Q_OBJECT

public:
    explicit TokensView(BatchFocus& focus);

    CellGrid& grid() const { return *m_grid; }
    void focusSearch() { m_search->focusAll(); }

signals:
    void pointedAt(const QString& readout);

protected:
    void changeEvent(QEvent* event) override;

private:
    void showTokens();
    void showFeatures();
    void selectMatches();
    QStringList linesOf(std::int64_t cell) const;

    BatchFocus& m_focus;
    QCheckBox* m_ids;
    QCheckBox* m_padding;
    QCheckBox* m_mask;
    QCheckBox* m_labels;
    QCheckBox* m_positions;
    FilterBox* m_search;
    QLabel* m_found;
    CellGrid* m_grid;
    CellGrid* m_features;
    ColourBar* m_scale;
    QLabel* m_featuresTitle;
    QWidget* m_featuresPane;
};

} // namespace loupe
