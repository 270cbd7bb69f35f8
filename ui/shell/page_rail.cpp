#include "ui/shell/page_rail.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QActionGroup>

namespace loupe {

PageRail::PageRail(std::span<const PageKind> pages) {
    setProperty("surface", "rail");
    setLayout(column({}, 4, {6, 8, 7, 8}));
    const auto addButton = [this](QAction* action) {
        QToolButton* button = makeToolButton(action, Qt::ToolButtonTextUnderIcon);
        button->setProperty("role", "page");
        button->setIconSize({22, 22});
        button->setFixedWidth(74);
        layout()->addWidget(button);
    };

    auto* group = new QActionGroup(this);
    for (const PageKind& page : pages) {
        const int index = static_cast<int>(m_pages.size());
        QAction* action = m_pages.emplace_back(group->addAction(themedIcon(page.id), page.title));
        action->setCheckable(true);
        action->setShortcut(QKeySequence(QString("Ctrl+%1").arg(index)));
        connect(action, &QAction::triggered, this, [this, index] { emit pageChosen(index); });
        addButton(action);
    }
    static_cast<QBoxLayout*>(layout())->addStretch();

    auto* toggle = new QAction(themedIcon("theme"), tr("Theme"), this);
    toggle->setToolTip(tr("Switch between light and dark"));
    connect(toggle, &QAction::triggered, this, &PageRail::themeToggled);
    addButton(toggle);
}

void PageRail::setCurrent(int index) {
    m_pages.at(index)->setChecked(true);
}

} // namespace loupe
