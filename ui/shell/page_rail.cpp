#include "ui/shell/page_rail.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QActionGroup>

namespace loupe {

PageRail::PageRail(std::span<const PageKind> pages)
    : m_theme(new QAction(themedIcon("theme"), tr("Theme"), this)) {
    setProperty("surface", "rail");
    setLayout(column({}, 4, {6, 8, 7, 8}));
    const auto addButton = [this](QAction* action) {
        QToolButton* button = makeToolButton(action, Qt::ToolButtonTextUnderIcon);
        button->setProperty("role", "page");
        button->setIconSize({22, 22});
        button->setFixedWidth(74);
        layout()->addWidget(button);
        return button;
    };

    auto* group = new QActionGroup(this);
    for (const PageKind& page : pages) {
        const int index = static_cast<int>(m_pages.size());
        QAction* action = m_pages.emplace_back(group->addAction(themedIcon(page.id), page.title));
        action->setCheckable(true);
        action->setShortcut(QKeySequence(QString("Ctrl+%1").arg(index)));
        connect(action, &QAction::triggered, this, [this, index] { emit pageChosen(index); });
        QWidget* dot = m_dots.emplace_back(new QFrame(addButton(action)));
        dot->setProperty("surface", "dot");
        dot->setAttribute(Qt::WA_TransparentForMouseEvents);
        dot->setGeometry(54, 7, 6, 6);
        dot->hide();
    }
    static_cast<QBoxLayout*>(layout())->addStretch();

    auto* commands = new QAction(themedIcon("keys"), tr("Keys"), this);
    commands->setShortcuts({QKeySequence("Ctrl+K"), Qt::Key_F1});
    commands->setToolTip(tr("Every command, with its keys"));
    connect(commands, &QAction::triggered, this, &PageRail::commandsRequested);
    addButton(commands);
    m_theme->setToolTip(tr("Switch between light and dark"));
    connect(m_theme, &QAction::triggered, this, &PageRail::themeToggled);
    addButton(m_theme);
    layout()->setSizeConstraint(QLayout::SetNoConstraint);
}

void PageRail::markOccupied(int index, bool hasDocuments) {
    m_dots[index]->setVisible(hasDocuments);
}

QSize PageRail::minimumSizeHint() const {
    return {QFrame::minimumSizeHint().width(), 0};
}

void PageRail::resizeEvent(QResizeEvent* /*event*/) {
    m_heightWithNames = std::max(m_heightWithNames, layout()->minimumSize().height());
    for (QToolButton* button : findChildren<QToolButton*>()) {
        button->setToolButtonStyle(height() < m_heightWithNames ? Qt::ToolButtonIconOnly
                                                                : Qt::ToolButtonTextUnderIcon);
    }
}

void PageRail::addCommandsTo(std::vector<PaletteCommand>& commands) const {
    addCommands(commands, m_pages, tr("Go to "));
    commands.push_back({m_theme->toolTip(), {}, [this] { m_theme->trigger(); }});
}

void PageRail::setCurrent(int index) {
    m_pages.at(index)->setChecked(true);
}

} // namespace loupe
