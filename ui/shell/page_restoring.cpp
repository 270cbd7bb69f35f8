// How a page takes up a stored document, and what it asks first.
#include "core/base/text.h"
#include "core/jobs/workspace/stored_options.h"
#include "ui/shell/page.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/python_dialog.h"

#include <fmt/format.h>

#include <QFileDialog>

namespace loupe {
namespace {

QString nearestFolderOf(Path missing) {
    while (!isFolder(missing) && missing.has_relative_path()) {
        missing = missing.parent_path();
    }
    return QString::fromStdString(missing);
}

} // namespace

Document Page::document() const {
    if (m_restoring) {
        return *m_restoring;
    }
    Document described = describe();
    if (!described.isEmpty()) {
        described.title = title().toStdString();
        described.view = choicesBelow(*this);
        described.mayDownload = !described.hubNames().empty();
    }
    return described;
}

QString Page::title() const {
    return m_restoring ? titleOf(*m_restoring) : recentTitle(namedFiles());
}

void Page::restore(Document document) {
    m_restoring = std::move(document);
    m_content->setEnabled(false); // what was typed into it meanwhile would not be kept
    m_errors->hide();
    try {
        if (const std::vector<std::string> missing = m_restoring->missingFiles(); !missing.empty()) {
            askForMissing(missing);
        } else if (!m_restoring->mayDownload && !m_restoring->hubNames().empty()) {
            askToDownload(m_restoring->hubNames());
        } else if (const std::string module = moduleOf(*m_restoring); !module.empty()) {
            askToRun(module);
        } else if (m_restoring->files.contains(Document::kGiven)) {
            m_content->setEnabled(true);
            emit givenFilesReady(*std::exchange(m_restoring, std::nullopt));
        } else {
            resumeOrReport({});
        }
    } catch (const Error& error) {
        m_errors->showError(error);
    }
    emit changed();
}

void Page::askForMissing(const std::vector<std::string>& missing) {
    const std::string& lost = missing.front();
    const std::string others = missing.size() == 1
                                   ? ""
                                   : fmt::format(" {} will be sought beside it.",
                                                 formatCount(std::ssize(missing) - 1, "other missing file"));
    m_errors->showError(Error(
        "it is missing", fmt::format("It was in {}.{}", Path(lost).parent_path().string(), others), lost));
    const auto take = [this, lost](const QString& found) {
        if (!found.isEmpty()) {
            Document mended = document();
            mended.relocate(lost, found.toStdString());
            emit relocated(lost, found.toStdString());
            restore(std::move(mended));
        }
    };
    const QString caption = tr("Find %1").arg(shortName(QString::fromStdString(lost)));
    m_errors->offer(tr("Find the file…"),
                    [=, this] { take(QFileDialog::getOpenFileName(this, caption, nearestFolderOf(lost))); });
    m_errors->offer(tr("Find the folder…"), [=, this] {
        take(QFileDialog::getExistingDirectory(this, caption, nearestFolderOf(lost)));
    });
    if (m_restoring->allFiles().size() > missing.size()) {
        m_errors->offer(tr("Go on without it"), [this, lost] {
            Document rest = document();
            rest.leaveOut(lost);
            restore(std::move(rest));
        });
    }
}

void Page::askToDownload(const std::vector<std::string>& names) {
    m_errors->showRequest(Error(fmt::format("this document needs {}", fmt::join(names, " and ")),
                                "What is not in your cache will be downloaded from Hugging Face."),
                          {});
    m_errors->offer(tr("Fetch it"), [this] {
        Document agreed = document();
        agreed.mayDownload = true;
        restore(std::move(agreed));
    });
}

void Page::askToRun(const std::string& module) {
    m_errors->showRequest(Error("this document builds its model with your Python",
                                fmt::format("That runs {}. Nothing has run yet.", module)),
                          {});
    m_errors->offer(tr("Review and run…"), [this, module] {
        if (const auto agreed = askForModule(this, QString::fromStdString(module), {.module = module})) {
            m_errors->hide();
            resumeOrReport(*agreed);
        }
    });
}

void Page::resumeOrReport(const ModelOptions& agreed) {
    try {
        resume(document(), agreed);
        m_content->setEnabled(true);
    } catch (const Error& error) {
        m_errors->showError(error);
    }
}

void Page::finishRestoring() {
    if (!m_restoring || !m_content->isEnabled()) {
        return;
    }
    const Json view = std::exchange(m_restoring, std::nullopt)->view;
    if (const std::vector<std::string> unused = chooseAgain(*this, view); !unused.empty()) {
        m_warnings->showWarnings({fmt::format("These parts of the document's view were not understood: {}.",
                                              fmt::join(unused, ", "))});
    }
    emit changed();
}

} // namespace loupe
