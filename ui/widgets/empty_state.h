#pragma once

#include <QFrame>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace loupe {

QWidget* makeLargeIcon(const QString& name);

/// What a pane shows until it has its files: what to drop on it, and buttons that lead on.
class EmptyState final : public QFrame {
public:
    EmptyState(const QString& icon, const QString& title, const QString& hint);

    void setText(const QString& title, const QString& hint);
    QPushButton* addButton(const QString& title);

private:
    QLabel* m_title;
    QLabel* m_hint;
    QBoxLayout* m_buttons;
};

} // namespace loupe
