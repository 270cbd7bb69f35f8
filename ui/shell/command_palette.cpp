#include "ui/shell/command_palette.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMetaObject>
#include <QTreeWidget>
#include <QTreeWidgetItem>

#include <algorithm>

namespace loupe {

void addCommands(std::vector<PaletteCommand>& commands, const QList<QAction*>& actions,
                 const QString& prefix) {
    for (QAction* action : actions) {
        if (action->isEnabled() && action->isVisible() && !action->isSeparator()) {
            commands.push_back({prefix + action->text().replace("&&", "&"), action->shortcut(),
                                [action] { action->trigger(); }});
        }
    }
}

CommandPalette::CommandPalette(std::vector<PaletteCommand> commands, QWidget* parent)
    : QDialog(parent), m_commands(std::move(commands)), m_typed(new QLineEdit), m_list(new QTreeWidget) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Commands"));
    m_typed->setPlaceholderText(tr("Type a command"));
    m_typed->setAccessibleName(tr("Command"));
    m_list->setAccessibleName(tr("Commands"));
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    for (const PaletteCommand& command : m_commands) {
        auto* item =
            new QTreeWidgetItem(m_list, {command.title, command.keys.toString(QKeySequence::NativeText)});
        item->setForeground(1, theme().muted);
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    }
    QLabel* hint = makeParagraph(tr("In a view: arrows move, + and - zoom, F fits, Ctrl+C copies, Ctrl+G "
                                    "goes to an index. Esc cancels work."),
                                 "note");
    setLayout(column({m_typed, Grow{m_list}, hint}, 8, {12, 12, 12, 10}));
    resize(520, 440);
    connect(m_typed, &QLineEdit::textChanged, this, &CommandPalette::narrow);
    connect(m_typed, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_list, &QTreeWidget::itemClicked, this, &CommandPalette::runCurrent);
    narrow();
}

void CommandPalette::narrow() {
    const QStringList words = m_typed->text().split(' ', Qt::SkipEmptyParts);
    m_list->setCurrentItem(nullptr);
    for (int row = m_list->topLevelItemCount(); row-- > 0;) {
        QTreeWidgetItem* item = m_list->topLevelItem(row);
        item->setHidden(!std::ranges::all_of(
            words, [&](const QString& word) { return item->text(0).contains(word, Qt::CaseInsensitive); }));
        if (!item->isHidden()) {
            m_list->setCurrentItem(item);
        }
    }
}

void CommandPalette::runCurrent() {
    if (const int row = m_list->currentIndex().row(); row >= 0) {
        // Queued, as a command may open a dialog of its own.
        QMetaObject::invokeMethod(parent(), m_commands[row].run, Qt::QueuedConnection);
        accept();
    }
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
    const bool isDown = event->key() == Qt::Key_Down;
    if (m_list->currentItem() == nullptr || (!isDown && event->key() != Qt::Key_Up)) {
        return QDialog::keyPressEvent(event);
    }
    if (QTreeWidgetItem* next =
            isDown ? m_list->itemBelow(m_list->currentItem()) : m_list->itemAbove(m_list->currentItem())) {
        m_list->setCurrentItem(next);
    }
}

} // namespace loupe
