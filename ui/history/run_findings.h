#pragma once

#include "core/history/findings.h"

#include <QFrame>

class QLabel;
class QListWidget;

namespace loupe {

/// A run's findings in plain words, and the saves that are not followed.
class RunFindings final : public QFrame {
    Q_OBJECT
public:
    RunFindings();

    void showHistory(const History& history, bool isComplete);

signals:
    void chosen(const loupe::RunFinding& finding);

private:
    QLabel* m_title;
    QListWidget* m_list;
    std::vector<FoldedFinding> m_findings;
    QStringList m_texts;
};

} // namespace loupe
