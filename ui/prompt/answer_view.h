#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/prompt/token_text.h"
#include "ui/widgets/record_table.h"

#include <QLabel>

namespace loupe {

/// What the model wrote or decided, where the decision to explain is chosen; and beside it what else the
/// model considered.
class AnswerView final : public QWidget {
    Q_OBJECT

public:
    AnswerView(const PromptSession& session, DecisionFocus& focus);

signals:
    void pointedAt(const QString& readout);

private:
    void keepDecision();
    void showResult();
    void showAnswer(const PromptResult& result);
    void chooseToken(std::size_t token);
    void showOutcomes();

    const PromptSession& m_session;
    DecisionFocus& m_focus;
    QLabel* m_heading;
    QLabel* m_legend;
    TokenText* m_tokens;
    RecordTable* m_table;
    std::vector<Outcome> m_outcomes;
};

} // namespace loupe
