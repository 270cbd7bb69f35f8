#pragma once

#include "core/jobs/saliency/method_ranking.h"
#include "ui/saliency/saliency_view.h"

class QLabel;
class QPushButton;

namespace loupe {

class RecordTable;

/// Which method suits this model: all of them ranked by Trust's two curves.
class MethodsView final : public SaliencyView {
    Q_OBJECT

public:
    MethodsView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

    std::vector<Export> exports() const override;
    void amend(SaliencyRequest& request) const override;

signals:
    void methodChosen(const std::string& method);

protected:
    void refresh() override;

private:
    void rank(bool onSample);
    void showRanking(const MethodRanking& ranking);

    std::shared_ptr<const SaliencySubject> m_subject;
    SaliencyOptions m_options; ///< which say what is explained
    bool m_isOnSample = false;
    std::vector<MethodScore> m_rows;
    QLabel* m_verdict;
    QPushButton* m_onPicture;
    QPushButton* m_onSample;
    RecordTable* m_table;
    Job m_job;
};

} // namespace loupe
