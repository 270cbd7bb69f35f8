#pragma once

#include "ui/saliency/saliency_session.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace loupe {

class AssumptionsForm;

/// What the model was taken to be, with every assumption open to change.
class ModelPanel final : public QWidget {
    Q_OBJECT
public:
    explicit ModelPanel(SaliencySession& session);

signals:
    /// Before the session is changed.
    void editing();
    void moduleRequested();

private:
    void refresh();
    void assume(const std::string& name, const std::string& value);

    SaliencySession& m_session;
    std::shared_ptr<const SaliencyModel> m_shown;
    QLabel* m_name;
    QLabel* m_facts;
    QComboBox* m_device;
    QCheckBox* m_stretch;
    QPushButton* m_chooseModule;
    AssumptionsForm* m_assumptions;
};

} // namespace loupe
