#include "ui/shell/main_window.h"

#include "core/protocol/engine_process.h"
#include "core/protocol/libtorch.h"
#include "ui/shell/header_bar.h"
#include "ui/shell/page_rail.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/status_bar.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QDragEnterEvent>
#include <QDropEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QSettings>
#include <QStackedWidget>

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
    : m_kinds(pages), m_runner(runner), m_made(pages.size()), m_rail(new PageRail(pages)),
      m_header(new HeaderBar(runner)), m_pages(new QStackedWidget), m_status(new StatusBar(runner)),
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
    setLayout(row({m_rail, Grow{framed(column({m_header, Grow{m_pages}, m_status}, 0))}}, 0));
    setWindowIcon(QIcon(":/icons/logo.svg"));
    setAcceptDrops(true);
    setFocus(); // so that no button starts with a focus ring
    m_dropVeil->setParent(this);
    m_dropVeil->hide();

    addShortcuts();
    connect(m_rail, &PageRail::pageChosen, this, &MainWindow::choosePage);
    connect(m_rail, &PageRail::themeToggled, this, [] {
        applyTheme(!theme().dark);
        QSettings().setValue("theme", theme().dark ? "dark" : "light");
    });
    connect(m_rail, &PageRail::commandsRequested, this, &MainWindow::showCommands);
    connect(m_header, &HeaderBar::openRequested, this, [this](const QStringList& sources) { open(sources); });
    connect(m_header, &HeaderBar::filesPicked, this,
            [this](const QStringList& sources) { openUnordered(sources); });
    connect(m_header, &HeaderBar::messaged, m_status, &StatusBar::showMessage);

    listenForIdleDeath([this](const Error& death) {
        QMetaObject::invokeMethod(
            this, [this, death] { currentPage().showFailure(death); }, Qt::QueuedConnection);
    });

    resize(1280, 720);
    restoreGeometry(QSettings().value("window/geometry").toByteArray());
    showPage(0);
    connect(&runner, &JobRunner::changed, this, &MainWindow::noticeNextTry);
}

MainWindow::~MainWindow() {
    listenForIdleDeath({});
}

Page& MainWindow::page(int index) {
    if (m_made[index] != nullptr) {
        return *m_made[index];
    }
    const PageKind& kind = m_kinds[index];
    Page* added = m_made[index] = kind.make(m_runner);
    m_pages->addWidget(added);
    QSettings settings;
    settings.beginGroup(kind.id);
    added->restoreState(settings);

    connect(added, &Page::changed, this, &MainWindow::refreshHeader);
    connect(added, &Page::pointedAt, m_status, &StatusBar::showReadout);
    connect(added, &Page::focused, this, [this, added](const Focus& focus) { shareFocus(*added, focus); });
    connect(added, &Page::stepChosen, this, &MainWindow::shareStep);
    connect(added, &Page::openRequested, this, &MainWindow::open);
    connect(added, &Page::libTorchRequested, this, [this, added] { fetchLibTorchFor(*added); });
    connect(added, &Page::browseRequested, m_header, &HeaderBar::browse);
    connect(added, &Page::exportRequested, m_header, &HeaderBar::askWhereToExport);
    connect(added, &Page::stateChanged, this, &MainWindow::saveSettings);
    connect(added, &Page::opened, this, [this, added](const QStringList& sources) {
        m_latestCheckpoint = added->files().checkpoints.isEmpty() ? m_latestCheckpoint : sources.front();
        addRecentFiles(sources);
    });
    return *added;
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
    addAction(tr("Reload"), Qt::Key_F5, this, [this] { currentPage().reload(); });
    addAction(tr("Open a copied file, path or hf: name"), QKeySequence::Paste, this,
              [this] { openUnordered(sourcesIn(QApplication::clipboard()->mimeData())); });
    addAction(tr("Quit"), QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::showCommands() {
    std::vector<PaletteCommand> commands;
    m_header->addCommandsTo(commands);
    m_rail->addCommandsTo(commands);
    addCommands(commands, actions());
    (new CommandPalette(std::move(commands), this))->open();
}

Page& MainWindow::currentPage() const {
    return *m_made[m_current];
}

QString MainWindow::currentPageId() const {
    return m_kinds[m_current].id;
}

int MainWindow::pageFor(const FileSet& files, const QString& pageId) {
    if (!pageId.isEmpty()) {
        const auto named =
            std::ranges::find(m_kinds, pageId, [](const PageKind& kind) { return QString(kind.id); });
        return named == m_kinds.end() ? m_current : static_cast<int>(named - m_kinds.begin());
    }
    if (files.all().isEmpty() || currentPage().accepts(files)) {
        return m_current;
    }
    for (int index = 0; index < std::ssize(m_kinds); ++index) {
        if (page(index).accepts(files)) {
            return index;
        }
    }
    return m_current;
}

void MainWindow::open(const QStringList& sources, const QString& pageId) {
    enqueue({sources, pageId});
}

void MainWindow::openUnordered(const QStringList& sources, const QString& pageId) {
    enqueue({sources, pageId, /*isOrderChance=*/true});
}

/// In turn, since a photo may be dropped just after its model, and goes where that went.
void MainWindow::enqueue(Opening opening) {
    if (opening.sources.isEmpty()) {
        showPage(pageFor({}, opening.pageId));
        return;
    }
    m_openings.push_back(std::move(opening));
    if (!m_identifying.isRunning()) {
        identifyNext();
    }
}

void MainWindow::identifyNext() {
    const Page& current = currentPage();
    const IdentifyOptions options{.hasModel = current.runsModel() && !current.files().checkpoints.isEmpty(),
                                  .isOrderChance = m_openings.front().isOrderChance};
    m_identifying.start([sources = stdStrings(m_openings.front().sources),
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
    const Page& current = currentPage();
    FileSet files = fileSetOf(identified);
    const QString job = current.claims(files) ? currentPageId() : QString::fromStdString(identified.job);
    const int index = pageFor(files, opening.pageId.isEmpty() ? job : opening.pageId);
    // A photo dropped on an open checkpoint is meant for that model.
    if (files.checkpoints.isEmpty() && !files.pictures.isEmpty() && &page(index) != &current) {
        files.checkpoints = current.files().checkpoints.mid(0, 1);
    }
    if (opening.showsPage) {
        showPage(index);
    }
    if (!files.all().isEmpty()) {
        m_atChosenStep.insert(&page(index));
        page(index).open(files);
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
    showPage(index);
    const FileSet latest{.checkpoints = {m_latestCheckpoint}, .isCarriedOver = true};
    if (!m_latestCheckpoint.isEmpty() && page(index).files().checkpoints.isEmpty() &&
        page(index).accepts(latest)) {
        page(index).open(latest);
    }
    const FileSet shownFiles = page(index).files();
    if (m_atChosenStep.insert(&page(index)).second && shownFiles.checkpoints.size() == 1 &&
        shownFiles.checkpoints.front() != m_chosenStep &&
        m_runCheckpoints.contains(shownFiles.checkpoints.front())) {
        open(QStringList{m_chosenStep} + shownFiles.pictures + shownFiles.texts, currentPageId());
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

void MainWindow::showPage(int index) {
    if (index != m_current && m_pages->isAncestorOf(focusWidget())) {
        setFocus(); // or the focus would pass to the rail's first button
    }
    m_pages->setCurrentWidget(&page(m_current = index));
    if (!m_focus.model.isEmpty() && m_knowFocus.insert(&page(index)).second) {
        page(index).follow(m_focus);
        m_focus.asksForCam = false;
    }
    m_rail->setCurrent(index);
    m_status->showReadout({});
    refreshHeader();
}

void MainWindow::refreshHeader() {
    m_header->showPage(currentPage(), m_kinds[m_current].title);
    const QString files = recentTitle(currentPage().files().all());
    setWindowTitle(files.isEmpty() ? "tensorloupe"
                                   : QString(files).replace("[*]", "[*][*]") + " – tensorloupe");
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!sourcesIn(event->mimeData()).isEmpty()) {
        // Never the proposed action: after a "move", some file managers delete the original.
        event->setDropAction(Qt::CopyAction);
        event->accept();
        m_dropVeil->setGeometry(
            m_pages->rect().translated(m_pages->mapTo(this, QPoint())).adjusted(8, 8, -8, -8));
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

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
    saveSettings();
}

void MainWindow::saveSettings() const {
    QSettings settings;
    settings.setValue("version", kSettingsVersion);
    settings.setValue("window/geometry", saveGeometry());
    for (int index = 0; index < std::ssize(m_kinds); ++index) {
        settings.beginGroup(m_kinds[index].id);
        if (m_made[index] != nullptr) {
            m_made[index]->saveState(settings);
        }
        settings.endGroup();
    }
}

} // namespace loupe
