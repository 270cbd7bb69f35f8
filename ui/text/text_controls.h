#pragma once

#include "ui/text/text_explorer.h"
#include "ui/text/text_session.h"

#include <QFrame>

class QComboBox;
class QMenu;
class QTabBar;

namespace loupe {

/// What to look at, and how to score.
class TextControls final : public QFrame {
    Q_OBJECT

public:
    TextControls(TextSession& session, TextExplorer& explorer);

private:
    void fillOptions(QMenu& menu);
    void showFocus();

    TextSession& m_session;
    TextExplorer& m_explorer;
    QComboBox* m_system;
    QComboBox* m_rival;
    QComboBox* m_measure;
    QTabBar* m_order;
    QComboBox* m_tokenizer;
    QWidget* m_systems;
};

} // namespace loupe
