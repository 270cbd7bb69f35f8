#pragma once

#include "core/base/file.h"
#include "core/jobs/options.h"
#include "core/jobs/workspace/document.h"
#include "ui/shell/export.h"
#include "ui/shell/file_set.h"
#include "ui/shell/focus.h"
#include "ui/shell/job_runner.h"

#include <QAction>
#include <QWidget>

class QPushButton;
class QSettings;

namespace loupe {

class Banner;
class EmptyState;
struct Sample;

/// One job's face in the window. Drops, shortcuts, exports and "copy as command" are the shell's work,
/// done once through this interface.
class Page : public QWidget {
    Q_OBJECT
public:
    Page();

    /// Asked where the files' content does not show their job.
    virtual bool accepts(const FileSet& /*files*/) const { return false; }
    /// Whether, while it is on show, it takes these whichever job their content shows.
    virtual bool claims(const FileSet& /*files*/) const { return false; }
    virtual void open(const FileSet& /*files*/) {}
    /// What it has open, or is opening.
    virtual FileSet files() const { return {}; }
    /// The files that it goes by, in its tab and among the recent ones.
    virtual QStringList namedFiles() const { return files().all(); }
    /// Whether open() would put these in the place of its work. They then get a tab of their own.
    virtual bool wouldReplace(const FileSet& /*files*/) const { return true; }
    /// Whether its files are a model and what is shown to it.
    virtual bool runsModel() const { return false; }
    virtual void reload() {}
    /// Tries again what last failed.
    virtual void retry() { reload(); }
    virtual void focusSearch() {}
    /// As it is shown, with what was chosen on another page. It may be about a model that it is yet to open.
    virtual void follow(const Focus& /*focus*/) {}

    /// Its own commands, which the header shows while they are visible.
    virtual QList<QAction*> commands() const { return {}; }
    virtual std::vector<Export> exports() const { return {}; }
    /// The files that an export must not replace.
    virtual std::vector<Path> inputs() const { return {}; }
    /// The subcommand and arguments that give the result on show; empty if there is none.
    virtual CommandLine commandLine() const { return {}; }

    /// All that restore() needs, but for the page's id. Until a restored one has opened, it is that one.
    Document document() const;
    QString title() const;
    /// For a new page. It asks first about missing files, downloads and code.
    void restore(Document document);
    /// For a model that came with its code. It opens them once the user lets that run.
    void offerToBuild(const FileSet& files, const QString& script);
    bool isRestoring() const { return m_restoring.has_value(); }

    /// The user's preferences, which outlast the documents.
    virtual void saveState(QSettings& /*settings*/) const {}
    virtual void restoreState(const QSettings& /*settings*/) {}

    /// In the banner, with a button where one can help.
    virtual void showFailure(const Error& error);

    Banner& errors() const { return *m_errors; }
    Banner& warnings() const { return *m_warnings; }

signals:
    /// Its files, exports or command line changed.
    void changed();
    /// These opened without error, and belong in the recent files.
    void opened(const QStringList& sources);
    /// What is under the pointer; empty when nothing is.
    void pointedAt(const QString& readout);
    void focused(const loupe::Focus& focus);

    /// One of a run's checkpoints, for each page that has another of them open.
    void stepChosen(const QString& checkpoint, const QStringList& allOfRun);
    void openRequested(const QStringList& sources, const QString& pageId = {});
    void documentRequested(const loupe::Document& document);
    /// Nothing more stands in the way of a document's given files.
    void givenFilesReady(const loupe::Document& document);
    void relocated(const std::string& missing, const std::string& found);
    void browseRequested();
    void libTorchRequested();
    void exportRequested(const loupe::Export& what);

protected:
    /// Its files and options. The view is gathered from its widgets.
    virtual Document describe() const { return {}; }
    /// Starts the work. `agreed` has the module and the Python that the user let run.
    virtual void resume(const Document& /*document*/, const ModelOptions& /*agreed*/) {}
    /// To be called whenever there is a whole result. The first after resume() gets the document's view.
    void finishRestoring();

    /// Lays the page out below its banners.
    void setContent(QWidget* content);
    /// Above the banners, so that they do not move it as they come and go.
    void setTopBar(QWidget* bar);
    /// One for commands(). It is hidden until the page shows it.
    QAction* makeCommand(const char* icon, const QString& title, const std::function<void()>& act);
    /// The sample's files; none if they cannot be unpacked, which the banner then says.
    QStringList unpackOrReport(const Sample& sample);
    /// Gives an empty page its two buttons. Returns them, Open first.
    std::pair<QPushButton*, QPushButton*> offerToStart(EmptyState& empty, const Sample& sample);
    /// Warnings that the user dismissed stay so until they change. Returns whether they changed.
    bool warnOf(const std::vector<std::string>& warnings);
    /// For the recent files, unless these were the last.
    void announce(const QStringList& sources);
    /// For an error that asksForPython().
    void showRequestForPython(const Error& error);
    void offerReload(const Path& file);

private:
    void askForMissing(const std::vector<std::string>& missing);
    void askToDownload(const std::vector<std::string>& names);
    void askToRun(const std::string& module);
    void resumeOrReport(const ModelOptions& agreed);

    QWidget* m_content = nullptr;
    Banner* m_errors;
    Banner* m_warnings;
    std::vector<std::string> m_warned;
    QStringList m_announced;
    std::optional<Document> m_restoring;
};

/// Whether the file is sound, and only lacks the code of its model.
bool asksForPython(const Error& error);

struct PageKind {
    const char* id; ///< as --page takes it, and its icon's name
    const char* title;
    Page* (*make)(JobRunner&);
};

} // namespace loupe
