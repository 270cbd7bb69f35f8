#pragma once

#include "core/jobs/model/model_job.h"

#include <QScrollArea>

class QLabel;
class QPushButton;

namespace loupe {

class AssumptionsForm;

/// What the model is given, and what was assumed to build it.
class InputPanel final : public QScrollArea {
    Q_OBJECT
public:
    InputPanel();
    void showResult(const ModelResult& result);

signals:
    /// An empty value takes an override back.
    void overridden(const std::string& name, const std::string& value);
    void inputRemoved();

private:
    QLabel* m_picture;
    QLabel* m_description;
    QPushButton* m_remove;
    AssumptionsForm* m_assumptions;
    QWidget* m_assumed;
};

} // namespace loupe
