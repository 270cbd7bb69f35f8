#pragma once

#include "core/text/analysis/groups.h"
#include "ui/text/text_explorer.h"
#include "ui/widgets/record_table.h"

#include <QComboBox>
#include <QFrame>

namespace loupe {

/// The score for each value of a field of the records. Choosing one lists its sentences.
class GroupTable final : public QFrame {
    Q_OBJECT

public:
    GroupTable(TextExplorer& explorer, JobRunner& runner);

    /// Empty if the scores are not grouped.
    QString field() const { return m_grouping ? QString::fromStdString(m_grouping->field) : QString(); }
    std::vector<Export> exports() const;

private:
    void follow();
    void regroup();
    void showGroups();

    TextExplorer& m_explorer;
    QComboBox* m_field;
    RecordTable* m_table;
    std::shared_ptr<const Comparison> m_comparison;
    std::shared_ptr<const Grouping> m_grouping;
    Job m_job;
};

} // namespace loupe
