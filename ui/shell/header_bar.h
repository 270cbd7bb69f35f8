#pragma once

#include "ui/shell/command_palette.h"
#include "ui/shell/page.h"

#include <QAction>
#include <QFrame>
#include <QPointer>

class QLabel;
class QMenu;
class QToolBar;

namespace loupe {

/// Names the current page's files, and offers what every page can do: open, copy as command, export.
class HeaderBar final : public QFrame {
    Q_OBJECT
public:
    explicit HeaderBar(JobRunner& runner);

    void showPage(Page& page, const QString& title);
    void browse();
    /// Writes in the background. An error goes to the page's banner.
    void askWhereToExport(Export what);
    bool isExporting() const;
    /// They stand in the Open menu.
    void setWindowCommands(const QList<QAction*>& commands);
    void addCommandsTo(std::vector<PaletteCommand>& commands);

signals:
    void openRequested(const QStringList& sources);
    void documentRequested(const loupe::Document& document);
    void filesPicked(const QStringList& sources);
    void exported(const QString& path);
    void messaged(const QString& text);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fillOpenMenu();
    void fillExportMenu();
    void exportTo(const Export& what, const QString& path);

    QPointer<Page> m_page;
    QList<QAction*> m_windowCommands;
    QLabel* m_title;
    QLabel* m_files;
    QToolBar* m_commands;
    QMenu* m_openMenu;
    QMenu* m_exportMenu;
    QAction* m_browse;
    QAction* m_copyCommand;
    QAction* m_export;
    JobRunner& m_runner;
    std::vector<std::unique_ptr<Job>> m_exports;
};

/// The arguments as one line that a POSIX shell splits back into them.
QString shellCommand(const QStringList& arguments);

} // namespace loupe
