// The window's documents on disk: workspaces, and the session.
#include "core/base/text.h"
#include "core/jobs/workspace/shown_files.h"
#include "core/jobs/workspace/workspace.h"
#include "ui/shell/document_tabs.h"
#include "ui/shell/header_bar.h"
#include "ui/shell/main_window.h"
#include "ui/shell/status_bar.h"
#include "ui/shell/workspace_export.h"
#include "ui/widgets/banner.h"

#include <QFileInfo>

namespace loupe {
namespace {

constexpr int kKeepSessionMs = 1000;
/// Where given files wait while the user is asked about them.
constexpr int kKindForGivenFiles = 1;

} // namespace

std::vector<Document> MainWindow::documents() const {
    return m_tabs->documents();
}

void MainWindow::addTabs(const std::vector<Document>& documents) {
    const auto add = [this](const Document& document) {
        m_tabs->add(std::max(kindNamed(QString::fromStdString(document.page)), kKindForGivenFiles), document);
    };
    std::ranges::for_each(documents, add);
    for (const Document& document : documents) {
        if (document.isInFront) {
            add(document); // which turns to its tab
        }
    }
}

void MainWindow::openGiven(const Document& document) {
    enqueue({.sources = qtStrings(document.filesAs(Document::kGiven)),
             .pageId = QString::fromStdString(document.page),
             .place = Opening::Apart});
}

void MainWindow::openDocuments(const std::vector<Document>& documents, const std::string& origin) {
    const auto kindOf = [this](const Document& document) {
        return document.page.empty() ? kKindForGivenFiles : kindNamed(QString::fromStdString(document.page));
    };
    for (const Document& document : documents) {
        if (kindOf(document) < 1) {
            return currentPage().errors().showError(
                Error("no page for documents is named " + inQuotes(document.page), "Correct the workspace.",
                      origin));
        }
    }
    std::vector<Document> added;
    for (const Document& document : documents) {
        const bool isReadyToSort = document.files.contains(Document::kGiven) &&
                                   document.missingFiles().empty() &&
                                   (document.mayDownload || document.hubNames().empty());
        if (isReadyToSort) {
            openGiven(document);
        } else {
            added.push_back(document);
        }
    }
    addTabs(added);
    if (!added.empty()) {
        const auto current = std::ranges::find_if(added, &Document::isCurrent);
        const Document& toShow = current == added.end() ? added.front() : *current;
        m_tabs->add(kindOf(toShow), toShow);
        m_tabs->showKind(kindOf(toShow));
    }
}

void MainWindow::openWorkspace(const QString& path) {
    try {
        openDocuments(readWorkspace(path.toStdString()), path.toStdString());
        noteWorkspace(path);
    } catch (const Error& error) {
        currentPage().errors().showError(error);
    }
}

void MainWindow::noteWorkspace(const QString& path) {
    if (isWorkspaceName(path.toStdString()) && shownFolderOf(path.toStdString()).empty()) {
        m_workspace = QFileInfo(path).absoluteFilePath();
    }
}

void MainWindow::saveWorkspace() {
    if (const std::vector<Document> open = documents(); open.empty()) {
        m_status->showMessage(tr("Nothing is open, so there is no workspace to save"));
    } else {
        m_header->askWhereToExport(workspaceExport(open, m_workspace));
    }
}

void MainWindow::continueSession(bool showsLast) {
    try {
        const std::vector<Document> last = m_session.emplace().read();
        addTabs(last);
        if (const auto current = std::ranges::find_if(last, &Document::isCurrent);
            showsLast && current != last.end()) {
            openDocuments({*current});
        }
    } catch (const Error& error) {
        currentPage().errors().showError(error);
    }
    refreshHeader();
    connect(&m_keeping, &QTimer::timeout, this, &MainWindow::keepSession);
    m_keeping.start(kKeepSessionMs);
    keepSession();
}

void MainWindow::keepSession() {
    std::vector<Document> open = documents();
    // If opening a document brings the program down, the next start must not open it unasked.
    for (Document& document : open) {
        document.isCurrent = document.isCurrent && !(m_keeping.isActive() && currentPage().isRestoring());
    }
    try {
        if (m_session && m_session->keep(open)) {
            m_tabs->updateRecentEntries();
            saveSettings();
        }
        m_isSessionUnsaved = false;
    } catch (const Error& error) {
        if (!std::exchange(m_isSessionUnsaved, true)) {
            currentPage().warnings().showWarnings({"The session could not be saved: " + error.cause() + "."});
        }
    }
}

} // namespace loupe
