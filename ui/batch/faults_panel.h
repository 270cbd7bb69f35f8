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
    void choose(std::size_t index);
    void explain(const Fault* fault);

    struct Finding {
        std::size_t sequence = 0;
        const Fault* fault = nullptr;
    };

    BatchFocus& m_focus;
    std::vector<Finding> m_findings; ///< of every sequence, the cautions last
    QLabel* m_heading;
    RecordTable* m_list;
    QScrollArea* m_explanation;
};

} // namespace loupe
