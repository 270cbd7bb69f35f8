#pragma once

#include "ui/prompt/decision_focus.h"
#include "ui/prompt/token_text.h"
#include "ui/widgets/record_table.h"

#include <QComboBox>
#include <QLabel>

namespace loupe {

/// The tokens before a decision, tinted by how they spoke for it or against it.
class EvidenceView final : public QWidget {
    Q_OBJECT

public:
    explicit EvidenceView(DecisionFocus& focus);

    std::string csv() const { return m_table->csv(); }

signals:
    void pointedAt(const QString& readout);

private:
    void refresh();
    void listStrongest(const std::vector<float>& values);

    DecisionFocus& m_focus;
    QLabel* m_heading;
    QComboBox* m_method;
    TokenText* m_tokens;
    QLabel* m_remark;
    RecordTable* m_table;
    std::vector<std::size_t> m_order; ///< the tokens' places, from the one most in favour
};

} // namespace loupe
