#pragma once

#include <QAction>
#include <QDialog>
#include <QKeyEvent>
#include <QKeySequence>
#include <QWidget>

#include <functional>
#include <vector>

class QLineEdit;
class QTreeWidget;

namespace loupe {

struct PaletteCommand {
    QString title;
    QKeySequence keys;
    std::function<void()> run;
};

/// Those that are enabled and visible.
void addCommands(std::vector<PaletteCommand>& commands, const QList<QAction*>& actions,
                 const QString& prefix = {});

/// Lists all that can be done now, with its keys. Typing narrows the list, and Return runs a command. It
/// deletes itself.
class CommandPalette final : public QDialog {
    Q_OBJECT

public:
    CommandPalette(std::vector<PaletteCommand> commands, QWidget* parent);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void narrow();
    void runCurrent();

    std::vector<PaletteCommand> m_commands;
    QLineEdit* m_typed;
    QTreeWidget* m_list;
};

} // namespace loupe
