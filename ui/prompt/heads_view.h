#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/widgets/cell_grid.h"

#include <QComboBox>
#include <QLabel>

namespace loupe {

/// One layer's attention, with the tokens as labels: each head's from the deciding token, or one head's from
/// every token.
class HeadsView final : public QWidget {
    Q_OBJECT

public:
    HeadsView(DecisionFocus& focus, JobRunner& runner);

    CellGrid& grid() const { return *m_grid; }

signals:
    void pointedAt(const QString& readout);
    void failed(const loupe::Error& error);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void followFocus();
    void refresh();
    /// `weights` has a row for each title, from `first` on.
    void showWeights(const std::shared_ptr<const FloatArray>& weights, std::int64_t first,
                     const QStringList& rows);
    QStringList queryLabels(std::int64_t count) const;

    DecisionFocus& m_focus;
    std::shared_ptr<const DecisionInside> m_shown;
    QComboBox* m_layer;
    QComboBox* m_head;
    QLabel* m_note;
    CellGrid* m_grid;
    Job m_work;
};

} // namespace loupe
