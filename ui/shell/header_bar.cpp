#include "ui/shell/header_bar.h"

#include "core/base/output_file.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QDir>
#include <QFileDialog>
#include <QFileInfo>
#include <QInputDialog>
#include <QMenu>
#include <QRegularExpression>
#include <QSettings>
#include <QStandardPaths>
#include <QToolBar>

namespace loupe {
namespace {

QToolButton* makeMenuButton(QAction* action, QMenu* menu) {
    QToolButton* button = makeToolButton(action);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    QObject::connect(action, &QAction::triggered, button, &QToolButton::showMenu);
    return button;
}

/// Its bare name if the shell would find this very program by it, and else an installation's link to it.
QString programName() {
    if (!qEnvironmentVariableIsEmpty("TENSORLOUPE_COMMAND")) { // from the wheel's launcher
        return qEnvironmentVariable("TENSORLOUPE_COMMAND");
    }
    const QString path = QApplication::applicationFilePath();
    const auto isThis = [&](const QString& other) { return QFileInfo(other).canonicalFilePath() == path; };
    if (isThis(QStandardPaths::findExecutable("tensorloupe"))) {
        return "tensorloupe";
    }
    const QString link = QDir::cleanPath(QApplication::applicationDirPath() + "/../../bin/tensorloupe");
    return isThis(link) ? link : path;
}

} // namespace

HeaderBar::HeaderBar(JobRunner& runner)
    : m_title(makeLabel({}, "title")), m_files(new ElidedLabel("muted")), m_commands(new QToolBar),
      m_openMenu(new QMenu(this)), m_exportMenu(new QMenu(this)), m_browse(new QAction(tr("Files…"), this)),
      m_copyCommand(new QAction(themedIcon("command"), tr("Copy as command"), this)),
      m_export(new QAction(themedIcon("export"), tr("Export"), this)), m_runner(runner) {
    setProperty("surface", "top");
    m_commands->setIconSize({18, 18});
    m_browse->setShortcut(QKeySequence::Open);
    addAction(m_browse);
    m_copyCommand->setShortcut(QKeySequence("Ctrl+Shift+C"));
    m_export->setShortcut(QKeySequence("Ctrl+E"));

    connect(m_browse, &QAction::triggered, this, &HeaderBar::browse);
    connect(m_openMenu, &QMenu::aboutToShow, this, &HeaderBar::fillOpenMenu);
    connect(m_exportMenu, &QMenu::aboutToShow, this, &HeaderBar::fillExportMenu);
    connect(m_copyCommand, &QAction::triggered, this, [this] {
        QApplication::clipboard()->setText(
            shellCommand(QStringList(programName()) + qtStrings(m_page->commandLine())));
        emit messaged(tr("Copied the command that gives this result"));
    });
    setLayout(row({m_title, 4, Grow{m_files}, m_commands,
                   makeMenuButton(new QAction(themedIcon("open"), tr("Open"), this), m_openMenu),
                   makeToolButton(m_copyCommand), makeMenuButton(m_export, m_exportMenu)},
                  6, {14, 7, 8, 7}));
}

void HeaderBar::resizeEvent(QResizeEvent* /*event*/) {
    constexpr int kLeastWidthForTitles = 1100;
    m_commands->setToolButtonStyle(width() < kLeastWidthForTitles ? Qt::ToolButtonIconOnly
                                                                  : Qt::ToolButtonTextBesideIcon);
}

void HeaderBar::showPage(Page& page, const QString& title) {
    if (std::exchange(m_page, &page) != &page) {
        m_commands->clear();
        m_commands->addActions(page.commands());
        for (QAction* command : page.commands()) {
            m_commands->widgetForAction(command)->setFocusPolicy(Qt::TabFocus);
        }
    }
    m_title->setText(title);
    m_files->setText(page.title());
    m_files->setToolTip(plainToolTip(page.namedFiles().join('\n')));
    m_copyCommand->setEnabled(!page.commandLine().empty());
    m_export->setEnabled(!page.exports().empty());
}

void HeaderBar::setWindowCommands(const QList<QAction*>& commands) {
    m_windowCommands = commands;
}

void HeaderBar::addCommandsTo(std::vector<PaletteCommand>& commands) {
    fillOpenMenu();
    fillExportMenu();
    addCommands(commands, m_page->commands() << m_copyCommand);
    addCommands(commands, m_exportMenu->actions(), tr("Export: "));
    QList<QAction*> openers = m_openMenu->actions();
    openers.removeIf([this](QAction* action) { return m_windowCommands.contains(action); });
    addCommands(commands, openers, tr("Open: "));
}

void HeaderBar::browse() {
    const QStringList chosen =
        QFileDialog::getOpenFileNames(this, tr("Open"), QSettings().value("folders/open").toString());
    if (!chosen.isEmpty()) {
        QSettings().setValue("folders/open", QFileInfo(chosen.front()).path());
        emit filesPicked(chosen);
    }
}

void HeaderBar::fillOpenMenu() {
    m_openMenu->clear();
    m_openMenu->addAction(m_browse);
    m_openMenu->addAction(tr("Folder…"), this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a folder"));
            !folder.isEmpty()) {
            emit openRequested({folder});
        }
    });
    m_openMenu->addAction(tr("Hugging Face model…"), this, [this] {
        QString name = QInputDialog::getText(this, tr("Open a Hugging Face model"),
                                             tr("Name, such as microsoft/resnet-50:"))
                           .trimmed();
        if (!name.remove(QRegularExpression("^(hf:|https://huggingface.co/)")).isEmpty()) {
            emit openRequested({"hf:" + name});
        }
    });
    m_openMenu->addSeparator();
    m_openMenu->addActions(m_windowCommands);
    const QList<RecentEntry> recent = recentEntries();
    if (recent.isEmpty()) {
        return;
    }
    m_openMenu->addSeparator();
    for (const RecentEntry& entry : recent) {
        m_openMenu->addAction(recentTitle(entry.files).replace('&', "&&"), this,
                              [this, entry] { emit documentRequested(entry.document); });
    }
    m_openMenu->addSeparator();
    m_openMenu->addAction(tr("Forget recent files"), this, [this] {
        clearRecentEntries();
        if (m_page->files().all().isEmpty()) {
            m_page->reload();
        }
    });
}

void HeaderBar::fillExportMenu() {
    m_exportMenu->clear();
    for (const Export& what : m_page->exports()) {
        m_exportMenu->addAction(what.title + "…", this, [this, what] { askWhereToExport(what); });
    }
}

void HeaderBar::askWhereToExport(Export what) {
    if (const auto prepare = what.prepare) {
        prepare(what, this);
    }
    if (!what.write) {
        return;
    }
    const QStringList suffixes = QStringList(QFileInfo(what.suggestedName).suffix()) + what.otherSuffixes;
    QFileDialog dialog(this, what.title, QSettings().value("folders/export").toString(),
                       "*." + suffixes.join(";;*."));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffixes.front());
    dialog.selectFile(what.suggestedName);
    connect(&dialog, &QFileDialog::filterSelected, this,
            [&](const QString& filter) { dialog.setDefaultSuffix(filter.mid(2)); });
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    QSettings().setValue("folders/export", dialog.directory().path());
    const QString path = dialog.selectedFiles().front();
    if (!suffixes.contains(QFileInfo(path).suffix(), Qt::CaseInsensitive)) {
        return m_page->errors().showError(Error("this name has another format's extension",
                                                "End it in ." + suffixes.join(" or .").toStdString() + ".",
                                                path.toStdString()));
    }
    exportTo(what, path);
}

bool HeaderBar::isExporting() const {
    return std::ranges::any_of(m_exports, [](const auto& job) { return job->isRunning(); });
}

void HeaderBar::exportTo(const Export& what, const QString& path) {
    // A job each, because a second export must not cancel the first.
    std::erase_if(m_exports, [](const auto& job) { return !job->isRunning(); });
    const auto failed = [this, page = m_page](const Error& error) {
        (page ? page : m_page)->errors().showError(error); // its tab may have been closed
    };
    const Path output = path.toStdString();
    m_exports.emplace_back(std::make_unique<Job>(m_runner, Job::Handlers{failed}))
        ->start(
            [write = what.write, inputs = m_page->inputs(), output](const Progress& progress) {
                progress.report("Writing " + output.filename().string());
                refuseToOverwrite(inputs, {output});
                std::vector<std::string> warnings;
                write({output, progress, warnings});
                return warnings;
            },
            [this, page = m_page, output](const std::vector<std::string>& warnings) {
                if (!warnings.empty()) {
                    (page ? page : m_page)->warnings().showWarnings(warnings);
                }
                emit exported(QString::fromStdString(output));
                emit messaged(tr("Saved %1").arg(shown(output.string())));
            });
}

QString shellCommand(const QStringList& arguments) {
    static const QRegularExpression kSafe(QRegularExpression::anchoredPattern(R"([\w@%+=:,./-]+)"));
    QStringList words;
    for (QString argument : arguments) {
        words << (kSafe.match(argument).hasMatch() ? argument : "'" + argument.replace("'", R"('\'')") + "'");
    }
    return words.join(' ');
}

} // namespace loupe
