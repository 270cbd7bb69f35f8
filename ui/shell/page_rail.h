#pragma once

#include "ui/shell/command_palette.h"
#include "ui/shell/page.h"

#include <QAction>
#include <QFrame>

#include <span>

namespace loupe {

/// The column of pages at the window's left edge, with the commands and the theme switch at its foot.
class PageRail final : public QFrame {
    Q_OBJECT
public:
    explicit PageRail(std::span<const PageKind> pages);

    void setCurrent(int index);
    /// With a dot on its button.
    void markOccupied(int index, bool hasDocuments);
    void addCommandsTo(std::vector<PaletteCommand>& commands) const;
    QSize minimumSizeHint() const override;

signals:
    void pageChosen(int index);
    void themeToggled();
    void commandsRequested();

protected:
    /// In a low window the buttons go without their names.
    void resizeEvent(QResizeEvent* event) override;

private:
    QList<QAction*> m_pages;
    QList<QWidget*> m_dots;
    QAction* m_theme;
    int m_heightWithNames = 0;
};

} // namespace loupe
