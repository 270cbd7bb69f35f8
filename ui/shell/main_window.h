#pragma once

#include "ui/shell/job_runner.h"
#include "ui/shell/page.h"
#include "ui/shell/session_file.h"

#include <QTimer>
#include <QWidget>

#include <deque>
#include <set>
#include <span>

namespace loupe {

class DocumentTabs;
class HeaderBar;
class PageRail;
class StatusBar;

/// Holds the pages, and sends each file to the one that fits it.
class MainWindow final : public QWidget {
    Q_OBJECT
public:
    MainWindow(std::span<const PageKind> pages, JobRunner& runner);
    ~MainWindow() override;

    /// Without a page's id, the files choose the page.
    void open(const QStringList& sources, const QString& pageId = {});
    /// For files that were dropped, picked or globbed, whose order says nothing.
    void openUnordered(const QStringList& sources, const QString& pageId = {});
    /// For files from the desktop, a terminal or Python, which join no document that is open.
    void openApart(const QStringList& sources, const QString& pageId = {});
    /// Brings the last session's documents back, and keeps the open ones from now on.
    void continueSession(bool showsLast);
    std::vector<Document> documents() const;
    Page& currentPage() const;
    QString currentPageId() const;

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    struct Opening {
        QStringList sources;
        QString pageId;
        bool isOrderChance = false;
        enum Place { WhereItFits, Apart, InPlace } place = WhereItFits;
        QString script;        ///< a .py file that came with them
        bool showsPage = true; ///< unless the user has chosen one since
    };

    void enqueue(Opening opening);
    void identifyNext();
    void route(const Identified& identified, const Opening& opening);
    void fetchLibTorchFor(Page& waiting);
    void noticeNextTry();
    void saveSettings() const;
    void keepSession();
    void saveWorkspace();
    void noteWorkspace(const QString& path);
    void openWorkspace(const QString& path);
    void openDocuments(const std::vector<Document>& documents, const std::string& origin = {});
    void openGiven(const Document& document);
    void addTabs(const std::vector<Document>& documents);
    void reloadPage();
    void addShortcuts();
    void showCommands();
    void connectPage(Page* added);
    void forgetPage(Page* closing);
    void followShownPage();
    /// -1 if there is none.
    int kindNamed(const QString& pageId) const;
    int pageFor(const FileSet& files, const QString& pageId);
    void shareFocus(const Page& origin, Focus focus);
    void choosePage(int index);
    void shareStep(const QString& checkpoint, const QStringList& allOfRun);
    void refreshHeader();

    std::span<const PageKind> m_kinds;
    JobRunner& m_runner;
    bool m_wasBusy = false;
    PageRail* m_rail;
    bool m_isSessionUnsaved = false;
    bool m_mayAbandonExports = false;
    HeaderBar* m_header;
    DocumentTabs* m_tabs;
    StatusBar* m_status;
    QWidget* m_dropVeil;
    QString m_latestCheckpoint;
    QStringList m_runCheckpoints;         ///< of the run whose step was last chosen
    QString m_chosenStep;                 ///< one of them
    std::set<const Page*> m_atChosenStep; ///< or given another checkpoint since
    Focus m_focus;
    std::set<const Page*> m_knowFocus;
    std::deque<Opening> m_openings; ///< the first is being identified
    Job m_identifying;
    std::set<Page*> m_awaitingLibTorch;
    Job m_fetching;
    std::optional<SessionFile> m_session;
    QTimer m_keeping;
    QString m_workspace = "work.loupe"; ///< the last that was opened or saved
    std::map<const Page*, QStringList> m_announced;
};

} // namespace loupe
