#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/shell/export.h"

#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>

namespace loupe {

class EmptyState;
class LineChart;

/// Whether the tokens that an attribution ranks first do matter more than others. It runs while it is on
/// show.
class RankingTestView final : public QStackedWidget {
    Q_OBJECT

public:
    RankingTestView(const DecisionFocus& focus, JobRunner& runner);

    std::vector<Export> exports() const;

signals:
    void failed(const loupe::Error& error);
    void exportsChanged();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void followFocus();
    void test();
    void showWaiting(const QString& title, bool offersRetry);
    void showTrust(const TokenTrust& trust);

    const DecisionFocus& m_focus;
    std::shared_ptr<const TokenAttribution> m_tested;
    EmptyState* m_waiting;
    QPushButton* m_retry;
    QLabel* m_icon;
    QLabel* m_verdict;
    QLabel* m_about;
    LineChart* m_deletion;
    LineChart* m_insertion;
    Job m_work;
};

} // namespace loupe
