#include "ui/shell/main_window.h"

#include "core/jobs/workspace/shown_files.h"
#include "core/jobs/workspace/workspace.h"
#include "core/protocol/engine_process.h"
#include "core/protocol/libtorch.h"
#include "ui/shell/document_tabs.h"
#include "ui/shell/header_bar.h"
#include "ui/shell/page_rail.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/status_bar.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QCloseEvent>
#include <QDragEnterEvent>
#include <QDropEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QSettings>

namespace loupe {
namespace {

constexpr int kSettingsVersion = 1;

/// Local files, or a path or hf: name given as text.
QStringList sourcesIn(const QMimeData* data) {
    QStringList sources;
    if (data == nullptr) {
        return sources;
    }
    for (const QUrl& url : data->urls()) {
        if (url.isLocalFile()) {
            sources << url.toLocalFile();
        }
    }
    if (const QString text = data->text().trimmed();
        sources.isEmpty() && (text.startsWith("hf:") || QFileInfo::exists(text))) {
        sources << text;
    }
    return sources;
}

} // namespace

MainWindow::MainWindow(std::span<const PageKind> pages, JobRunner& runner)
    : m_kinds(pages), m_runner(runner), m_rail(new PageRail(pages)), m_header(new HeaderBar(runner)),
      m_tabs(new DocumentTabs(pages, runner)), m_status(new StatusBar(runner)),
      m_dropVeil(framed(row({}), "hovering")),
      m_identifying(runner, {.failed =
                                 [this](const Error& error) {
                                     m_openings.clear();
                                     currentPage().showFailure(error);
                                 },
                             .cancelled = [this] { m_openings.clear(); }}),
      m_fetching(runner, {.failed =
                              [this](const Error& error) {
                                  for (Page* waiting : std::exchange(m_awaitingLibTorch, {})) {
                                      waiting->showFailure(error.ofKind(Error::Kind::NeedsLibTorch));
                                  }
                              },
                          .cancelled =
                              [this] {
                                  for (Page* waiting : std::exchange(m_awaitingLibTorch, {})) {
                                      waiting->errors().show();
                                  }
                              }}) {
    setLayout(row({m_rail, Grow{framed(column({m_header, Grow{m_tabs}, m_status}, 0))}}, 0));
    setWindowIcon(QIcon(":/icons/logo.svg"));
    setAcceptDrops(true);
    setFocus(); // so that no button starts with a focus ring
    m_dropVeil->setParent(this);
    m_dropVeil->hide();

    addShortcuts();
    connect(m_tabs, &DocumentTabs::pageMade, this, &MainWindow::connectPage);
    connect(m_tabs, &DocumentTabs::pageClosing, this, &MainWindow::forgetPage);
    connect(m_tabs, &DocumentTabs::shownChanged, this, &MainWindow::followShownPage);
    connect(m_header, &HeaderBar::documentRequested, this,
            [this](const Document& document) { openDocuments({document}); });
    connect(m_rail, &PageRail::pageChosen, this, &MainWindow::choosePage);
    connect(m_rail, &PageRail::themeToggled, this, [] {
        applyTheme(!theme().dark);
        QSettings().setValue("theme", theme().dark ? "dark" : "light");
    });
    connect(m_rail, &PageRail::commandsRequested, this, &MainWindow::showCommands);
    connect(m_header, &HeaderBar::openRequested, this, [this](const QStringList& sources) { open(sources); });
    connect(m_header, &HeaderBar::filesPicked, this,
            [this](const QStringList& sources) { openUnordered(sources); });
    connect(m_header, &HeaderBar::exported, this, &MainWindow::noteWorkspace);
    connect(m_header, &HeaderBar::messaged, m_status, &StatusBar::showMessage);

    listenForIdleDeath([this](const Error& death) {
        QMetaObject::invokeMethod(
            this, [this, death] { currentPage().showFailure(death); }, Qt::QueuedConnection);
    });

    resize(1280, 720);
    restoreGeometry(QSettings().value("window/geometry").toByteArray());
    m_tabs->showKind(0);
    connect(&runner, &JobRunner::changed, this, &MainWindow::noticeNextTry);
}

MainWindow::~MainWindow() {
    listenForIdleDeath({});
}

void MainWindow::connectPage(Page* added) {
    connect(added, &Page::changed, this, &MainWindow::refreshHeader);
    connect(added, &Page::pointedAt, m_status, &StatusBar::showReadout);
    connect(added, &Page::focused, this, [this, added](const Focus& focus) { shareFocus(*added, focus); });
    connect(added, &Page::stepChosen, this, &MainWindow::shareStep);
    connect(added, &Page::openRequested, this, &MainWindow::open);
    connect(added, &Page::documentRequested, this,
            [this](const Document& document) { openDocuments({document}); });
    connect(added, &Page::givenFilesReady, this, &MainWindow::openGiven);
    connect(added, &Page::libTorchRequested, this, [this, added] { fetchLibTorchFor(*added); });
    connect(added, &Page::browseRequested, m_header, &HeaderBar::browse);
    connect(added, &Page::exportRequested, m_header, &HeaderBar::askWhereToExport);
    connect(added, &Page::opened, this, [this, added](const QStringList& sources) {
        m_latestCheckpoint = added->files().checkpoints.isEmpty() ? m_latestCheckpoint : sources.front();
        const QStringList named = added->namedFiles();
        if (std::exchange(m_announced[added], named) != named &&
            shownFolderOf(named.value(0).toStdString()).empty()) {
            addRecentEntry({named, m_tabs->documentOf(*added)});
        }
    });
}

void MainWindow::forgetPage(Page* closing) {
    closing->disconnect(this);
    if (closing->files().checkpoints.contains(m_latestCheckpoint)) {
        m_latestCheckpoint.clear(); // or it would come straight back
    }
    m_atChosenStep.erase(closing);
    m_knowFocus.erase(closing);
    m_awaitingLibTorch.erase(closing);
    m_announced.erase(closing);
}

/// New work starts another engine, so the banner about the last one no longer holds.
void MainWindow::noticeNextTry() {
    const bool hasBegun = m_runner.isBusy() && !m_wasBusy;
    m_wasBusy = m_runner.isBusy();
    const std::optional<Error> shownError = currentPage().errors().error();
    if (hasBegun && shownError && shownError->kind() == Error::Kind::EngineStopped) {
        currentPage().errors().hide();
    }
}

void MainWindow::addShortcuts() {
    addAction(tr("Find"), QKeySequence::Find, this, [this] { currentPage().focusSearch(); });
    addAction(tr("Reload"), Qt::Key_F5, this, &MainWindow::reloadPage);
    addAction(tr("Open a copied file, path or hf: name"), QKeySequence::Paste, this,
              [this] { openUnordered(sourcesIn(QApplication::clipboard()->mimeData())); });
    m_header->setWindowCommands(
        {addAction(tr("New tab"), QKeySequence("Ctrl+T"), this,
                   [this] {
                       if (m_tabs->shownKind() > 0) {
                           m_tabs->showNewTab();
                       }
                   }),
         addAction(tr("Close this document"), QKeySequence("Ctrl+W"), m_tabs, &DocumentTabs::closeShown),
         addAction(tr("Save a workspace…"), QKeySequence::Save, this, &MainWindow::saveWorkspace)});
    addAction(tr("Next tab"), QKeySequence("Ctrl+PgDown"), this, [this] { m_tabs->showNeighbour(1); });
    addAction(tr("Previous tab"), QKeySequence("Ctrl+PgUp"), this, [this] { m_tabs->showNeighbour(-1); });
    addAction(tr("Quit"), QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::reloadPage() {
    Page& page = currentPage();
    page.isRestoring() ? page.restore(page.document()) : page.reload();
}

void MainWindow::showCommands() {
    std::vector<PaletteCommand> commands;
    m_header->addCommandsTo(commands);
    m_rail->addCommandsTo(commands);
    addCommands(commands, actions());
    (new CommandPalette(std::move(commands), this))->open();
}

Page& MainWindow::currentPage() const {
    return m_tabs->shownPage();
}

QString MainWindow::currentPageId() const {
    return m_kinds[m_tabs->shownKind()].id;
}

int MainWindow::kindNamed(const QString& pageId) const {
    const auto named =
        std::ranges::find(m_kinds, pageId, [](const PageKind& kind) { return QString(kind.id); });
    return named == m_kinds.end() ? -1 : static_cast<int>(named - m_kinds.begin());
}

int MainWindow::pageFor(const FileSet& files, const QString& pageId) {
    if (kindNamed(pageId) >= 0) {
        return kindNamed(pageId);
    }
    if (files.all().isEmpty() || currentPage().accepts(files)) {
        return m_tabs->shownKind();
    }
    for (int index = 0; index < std::ssize(m_kinds); ++index) {
        if (m_tabs->pageOf(index).accepts(files)) {
            return index;
        }
    }
    return m_tabs->shownKind();
}

void MainWindow::open(const QStringList& sources, const QString& pageId) {
    enqueue({sources, pageId});
}

void MainWindow::openUnordered(const QStringList& sources, const QString& pageId) {
    enqueue({sources, pageId, /*isOrderChance=*/true});
}

void MainWindow::openApart(const QStringList& sources, const QString& pageId) {
    enqueue({sources, pageId, /*isOrderChance=*/true, Opening::Apart});
}

/// In turn, since a photo may be dropped just after its model, and goes where that went.
void MainWindow::enqueue(Opening opening) {
    const bool hadSources = !opening.sources.isEmpty();
    for (const QString& source : std::exchange(opening.sources, {})) {
        isWorkspaceName(source.toStdString()) ? openWorkspace(source) : opening.sources.append(source);
    }
    const auto isScript = [](const QString& source) { return source.endsWith(".py"); };
    if (opening.sources.size() > 1 && std::ranges::count_if(opening.sources, isScript) == 1) {
        opening.script = QFileInfo(*std::ranges::find_if(opening.sources, isScript)).absoluteFilePath();
        opening.sources.removeIf(isScript);
    }
    if (opening.sources.isEmpty()) {
        if (!hadSources || !opening.pageId.isEmpty()) {
            m_tabs->showKind(pageFor({}, opening.pageId));
        }
        return;
    }
    m_openings.push_back(std::move(opening));
    if (m_openings.size() == 1) {
        identifyNext();
    }
}

void MainWindow::identifyNext() {
    const Page& current = currentPage();
    const Opening& next = m_openings.front();
    const IdentifyOptions options{.hasModel = next.place != Opening::Apart && current.runsModel() &&
                                              !current.files().checkpoints.isEmpty(),
                                  .isOrderChance = next.isOrderChance};
    m_identifying.start([sources = stdStrings(next.sources),
                         options](const Progress& progress) { return identify(sources, options, progress); },
                        [this](const Identified& identified) {
                            route(identified, m_openings.front());
                            m_openings.pop_front();
                            if (!m_openings.empty()) {
                                identifyNext();
                            }
                        });
}

void MainWindow::route(const Identified& identified, const Opening& opening) {
    const int before = m_tabs->shownKind();
    if (opening.place == Opening::Apart) {
        m_tabs->showKind(0); // the page on show would lay claim to them
    }
    const Page& current = currentPage();
    FileSet files = fileSetOf(identified);
    const QString job = current.claims(files) ? currentPageId() : QString::fromStdString(identified.job);
    int index = pageFor(files, opening.pageId.isEmpty() ? job : opening.pageId);
    if (!opening.script.isEmpty() && !m_tabs->pageOf(index).runsModel()) {
        index = kindNamed("model");
    }
    // A photo dropped on an open checkpoint is meant for that model.
    if (files.checkpoints.isEmpty() && !files.pictures.isEmpty() && index != m_tabs->shownKind()) {
        files.checkpoints = current.files().checkpoints.mid(0, 1);
    }
    Page* target = files.all().isEmpty() ? nullptr
                   : opening.place == Opening::InPlace
                       ? &m_tabs->pageOf(index)
                       : m_tabs->pageToOpen(index, files, opening.place == Opening::WhereItFits);
    m_tabs->showKind(opening.showsPage ? index : before);
    if (target != nullptr) {
        m_atChosenStep.insert(target);
        opening.script.isEmpty() ? target->open(files) : target->offerToBuild(files, opening.script);
    }
}

void MainWindow::fetchLibTorchFor(Page& waiting) {
    waiting.errors().hide();
    m_awaitingLibTorch.insert(&waiting);
    if (m_fetching.isRunning()) {
        return;
    }
    m_fetching.start(
        [](const Progress& progress) {
            fetchLibTorch(progress);
            return true;
        },
        [this](bool) { std::ranges::for_each(std::exchange(m_awaitingLibTorch, {}), &Page::retry); });
}

void MainWindow::choosePage(int index) {
    for (Opening& opening : m_openings) {
        opening.showsPage = false;
    }
    m_tabs->showKind(index);
    Page& chosen = currentPage();
    const FileSet latest{.checkpoints = {m_latestCheckpoint}, .isCarriedOver = true};
    if (chosen.isRestoring()) {
        return;
    }
    if (!m_latestCheckpoint.isEmpty() && chosen.files().checkpoints.isEmpty() && chosen.accepts(latest)) {
        chosen.open(latest);
    }
    const FileSet shownFiles = chosen.files();
    if (m_atChosenStep.insert(&chosen).second && shownFiles.checkpoints.size() == 1 &&
        shownFiles.checkpoints.front() != m_chosenStep &&
        m_runCheckpoints.contains(shownFiles.checkpoints.front())) {
        enqueue({.sources = QStringList{m_chosenStep} + shownFiles.pictures + shownFiles.texts,
                 .pageId = currentPageId(),
                 .place = Opening::InPlace});
    }
}

void MainWindow::shareStep(const QString& checkpoint, const QStringList& allOfRun) {
    m_runCheckpoints = allOfRun;
    m_latestCheckpoint = checkpoint;
    if (std::exchange(m_chosenStep, checkpoint) != checkpoint) {
        m_atChosenStep.clear();
    }
}

void MainWindow::shareFocus(const Page& origin, Focus focus) {
    if (focus.model == m_focus.model) {
        focus.options = focus.options ? focus.options : m_focus.options;
        focus.tensorOrder = focus.tensorOrder ? focus.tensorOrder : m_focus.tensorOrder;
    }
    m_focus = std::move(focus);
    m_knowFocus = {&origin};
}

void MainWindow::followShownPage() {
    Page& shownPage = currentPage();
    if (!m_focus.model.isEmpty() && m_knowFocus.insert(&shownPage).second && !shownPage.isRestoring()) {
        shownPage.follow(m_focus);
        m_focus.asksForCam = false;
    }
    m_rail->setCurrent(m_tabs->shownKind());
    m_status->showReadout({});
    refreshHeader();
}

void MainWindow::refreshHeader() {
    m_header->showPage(currentPage(), m_kinds[m_tabs->shownKind()].title);
    for (int kind = 0; kind < std::ssize(m_kinds); ++kind) {
        m_rail->markOccupied(kind, m_tabs->hasDocuments(kind));
    }
    QString title = currentPage().title();
    setWindowTitle(title.isEmpty() ? "tensorloupe" : title.replace("[*]", "[*][*]") + " – tensorloupe");
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!sourcesIn(event->mimeData()).isEmpty()) {
        // Never the proposed action: after a "move", some file managers delete the original.
        event->setDropAction(Qt::CopyAction);
        event->accept();
        m_dropVeil->setGeometry(
            m_tabs->rect().translated(m_tabs->mapTo(this, QPoint())).adjusted(8, 8, -8, -8));
        m_dropVeil->raise();
        m_dropVeil->show();
    }
}

void MainWindow::dragLeaveEvent(QDragLeaveEvent* /*event*/) {
    m_dropVeil->hide();
}

void MainWindow::dropEvent(QDropEvent* event) {
    m_dropVeil->hide();
    event->setDropAction(Qt::CopyAction);
    event->accept();
    openUnordered(sourcesIn(event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_header->isExporting() && !m_mayAbandonExports) {
        event->ignore();
        Banner& banner = currentPage().warnings();
        banner.showWarnings({"A file is still being written. If you quit now, it is not saved."});
        banner.offer(tr("Quit anyway"), [this] {
            m_mayAbandonExports = true;
            close();
        });
        return;
    }
    m_keeping.stop();
    keepSession();
    m_tabs->updateRecentEntries();
    saveSettings();
}

void MainWindow::saveSettings() const {
    QSettings settings;
    settings.setValue("version", kSettingsVersion);
    settings.setValue("window/geometry", saveGeometry());
    m_tabs->savePreferences();
}

} // namespace loupe
