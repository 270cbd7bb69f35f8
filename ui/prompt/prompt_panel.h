#pragma once

#include "ui/prompt/prompt_session.h"

#include <QCheckBox>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

namespace loupe {

/// The model, and what is said to it.
class PromptPanel final : public QFrame {
    Q_OBJECT

public:
    explicit PromptPanel(PromptSession& session);

    void focusText() { m_text->setFocus(); }

private:
    QLineEdit* makeField(const QString& name, const QString& placeholder,
                         std::string PromptRequest::* member);
    /// Sends the text that has been typed, with any other change.
    void submit(const PromptSession::Edit& edit = {});
    void continueChat();
    void refresh();

    PromptSession& m_session;
    std::string m_submitted; ///< the text that the editor and the request last agreed on
    QLabel* m_about;
    QCheckBox* m_chat;
    QLineEdit* m_system;
    QLabel* m_heading;
    QPlainTextEdit* m_text;
    QSpinBox* m_maxTokens;
    QWidget* m_limit;
    QPushButton* m_run;
    QPushButton* m_continue;
    QPushButton* m_restart;
};

} // namespace loupe
