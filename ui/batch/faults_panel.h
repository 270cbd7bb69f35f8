#pragma once

#include "ui/batch/batch_focus.h"
#include "ui/widgets/record_table.h"

#include <QFrame>
#include <QLabel>
#include <QScrollArea>

namespace loupe {

/// What is wrong with the batch. Choosing a fault selects its cells and explains it.
class FaultsPanel final : public QFrame {
    Q_OBJECT

public:
    explicit FaultsPanel(BatchFocus& focus);

private:
    void refresh();
    void explain(const Fault* fault);

    BatchFocus& m_focus;
    QLabel* m_heading;
    RecordTable* m_list;
    QScrollArea* m_explanation;
};

} // namespace loupe
