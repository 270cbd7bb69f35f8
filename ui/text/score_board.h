#pragma once

#include "ui/text/text_explorer.h"
#include "ui/text/text_session.h"

#include <QFrame>

class QLabel;
class QPushButton;

namespace loupe {

class ElidedLabel;
class RecordTable;

/// The chosen score in large, what it means, and every system's scores.
class ScoreBoard final : public QFrame {
    Q_OBJECT

public:
    ScoreBoard(TextSession& session, TextExplorer& explorer);

private:
    void refresh();
    void showHeadline(const Comparison& comparison, const Bootstrap* bootstrap);
    void showTable();

    TextSession& m_session;
    TextExplorer& m_explorer;
    QLabel* m_figure;
    QLabel* m_caption;
    QLabel* m_verdict;
    ElidedLabel* m_signature;
    QLabel* m_notes;
    QPushButton* m_test;
    RecordTable* m_table;
    std::shared_ptr<const Comparison> m_tabled;
    std::shared_ptr<const Bootstrap> m_tabledTest;
};

} // namespace loupe
