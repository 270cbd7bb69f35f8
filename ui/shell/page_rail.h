#pragma once

#include "ui/shell/page.h"

#include <QAction>
#include <QFrame>

#include <span>

namespace loupe {

/// The column of pages at the window's left edge, with the theme switch at its foot.
class PageRail final : public QFrame {
    Q_OBJECT
public:
    explicit PageRail(std::span<const PageKind> pages);

    void setCurrent(int index);

signals:
    void pageChosen(int index);
    void themeToggled();

private:
    QList<QAction*> m_pages;
};

} // namespace loupe
