#include "ui/shell/main_window.h"

#include "ui/shell/header_bar.h"
#include "ui/shell/page_rail.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/status_bar.h"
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
    : m_kinds(pages), m_rail(new PageRail(pages)), m_header(new HeaderBar(runner)),
      m_pages(new QStackedWidget), m_status(new StatusBar(runner)), m_dropVeil(framed(row({}), "hovering")) {
    setLayout(row({m_rail, Grow{framed(column({m_header, Grow{m_pages}, m_status}, 0))}}, 0));
    setWindowIcon(QIcon(":/icons/logo.svg"));
    setAcceptDrops(true);
    setFocus(); // so that no button starts with a focus ring
    m_dropVeil->setParent(this);
    m_dropVeil->hide();

    for (const PageKind& kind : pages) {
        addPage(kind, runner);
    }
    addShortcuts();
    connect(m_rail, &PageRail::pageChosen, this, &MainWindow::choosePage);
    connect(m_rail, &PageRail::themeToggled, this, [] {
        applyTheme(!theme().dark);
        QSettings().setValue("theme", theme().dark ? "dark" : "light");
    });
    connect(m_header, &HeaderBar::openRequested, this, [this](const QStringList& sources) { open(sources); });
    connect(m_header, &HeaderBar::messaged, m_status, &StatusBar::showMessage);

    resize(1280, 720);
    restoreGeometry(QSettings().value("window/geometry").toByteArray());
    showPage(0);
}

void MainWindow::addPage(const PageKind& kind, JobRunner& runner) {
    Page* added = kind.make(runner);
    m_pages->addWidget(added);
    QSettings settings;
    settings.beginGroup(kind.id);
    added->restoreState(settings);

    connect(added, &Page::changed, this, &MainWindow::refreshHeader);
    connect(added, &Page::pointedAt, m_status, &StatusBar::showReadout);
    connect(added, &Page::openRequested, this, &MainWindow::open);
    connect(added, &Page::browseRequested, m_header, &HeaderBar::browse);
    connect(added, &Page::exportRequested, m_header, &HeaderBar::askWhereToExport);
    connect(added, &Page::opened, this, [this](const QStringList& sources) {
        m_latestCheckpoint = sources.front();
        addRecentFiles(sources);
    });
}

void MainWindow::addShortcuts() {
    addAction(tr("Find"), QKeySequence::Find, this, [this] { currentPage().focusSearch(); });
    addAction(tr("Reload"), Qt::Key_F5, this, [this] { currentPage().reload(); });
    addAction(tr("Paste"), QKeySequence::Paste, this,
              [this] { open(sourcesIn(QApplication::clipboard()->mimeData())); });
    addAction(tr("Quit"), QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

Page& MainWindow::page(int index) const {
    return *static_cast<Page*>(m_pages->widget(index));
}

Page& MainWindow::currentPage() const {
    return page(m_pages->currentIndex());
}

QString MainWindow::currentPageId() const {
    return m_kinds[m_pages->currentIndex()].id;
}

int MainWindow::pageFor(const FileSet& files, const QString& pageId) const {
    for (int index = 0; index < m_pages->count(); ++index) {
        if (pageId.isEmpty() ? !currentPage().accepts(files) && page(index).accepts(files)
                             : pageId == m_kinds[index].id) {
            return index;
        }
    }
    return m_pages->currentIndex();
}

void MainWindow::open(const QStringList& sources, const QString& pageId) {
    const Page& current = currentPage();
    FileSet files = sortFiles(sources, current.runsModel() && !current.files().checkpoints.isEmpty());
    const int index = pageFor(files, pageId);
    // A photo dropped on an open checkpoint is meant for that model.
    if (files.checkpoints.isEmpty() && !files.pictures.isEmpty() && &page(index) != &current) {
        files.checkpoints = current.files().checkpoints.mid(0, 1);
    }
    showPage(index);
    if (!sources.isEmpty()) {
        page(index).open(files);
    }
}

void MainWindow::choosePage(int index) {
    showPage(index);
    const FileSet latest{.checkpoints = {m_latestCheckpoint}};
    if (!m_latestCheckpoint.isEmpty() && page(index).files().checkpoints.isEmpty() &&
        page(index).accepts(latest)) {
        page(index).open(latest);
    }
}

void MainWindow::showPage(int index) {
    if (index != m_pages->currentIndex() && m_pages->isAncestorOf(focusWidget())) {
        setFocus(); // or the focus would pass to the rail's first button
    }
    m_pages->setCurrentIndex(index);
    m_rail->setCurrent(index);
    m_status->showReadout({});
    refreshHeader();
}

void MainWindow::refreshHeader() {
    m_header->showPage(currentPage(), m_kinds[m_pages->currentIndex()].title);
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
    open(sourcesIn(event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
    QSettings settings;
    settings.setValue("version", kSettingsVersion);
    settings.setValue("window/geometry", saveGeometry());
    for (int index = 0; index < m_pages->count(); ++index) {
        settings.beginGroup(m_kinds[index].id);
        page(index).saveState(settings);
        settings.endGroup();
    }
}

} // namespace loupe
