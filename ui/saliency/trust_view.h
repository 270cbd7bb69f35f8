#pragma once

#include "core/saliency/saliency_model.h"
#include "ui/saliency/saliency_view.h"

class QLabel;
class QPushButton;
class QStackedWidget;

namespace loupe {

class EmptyState;
class LineChart;
class TileView;

/// Whether to believe the current map.
class TrustView final : public SaliencyView {
    Q_OBJECT

public:
    TrustView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    std::vector<Export> exports() const override;
    void amend(SaliencyRequest& request) const override { request.faithfulness = m_result.has_value(); }

protected:
    void refresh() override;

private:
    struct FindingRow {
        QLabel* icon;
        QLabel* text;
    };

    QLayout* makeFindingRow(const char* role = "");
    void test();
    void showWaiting(const QString& title, bool offersRetry);
    void showResult(const Faithfulness& result);
    void showRandomisedMaps(const Faithfulness& result);

    std::shared_ptr<const SaliencyMaps::Result> m_tested;
    std::optional<Faithfulness> m_result;
    std::vector<FindingRow> m_findings;
    QStackedWidget* m_stack;
    EmptyState* m_waiting;
    QPushButton* m_retry;
    QLabel* m_about;
    LineChart* m_deletion;
    LineChart* m_insertion;
    TileView* m_randomised;
    Job m_job;
};

} // namespace loupe
