#include "ui/shell/workspace_export.h"

#include "core/hub/hub.h"
#include "core/jobs/workspace/shown_files.h"
#include "core/jobs/workspace/workspace.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QDialog>
#include <QListWidget>
#include <QPushButton>

namespace loupe {
namespace {

std::vector<Document> askWhichToSave(const std::vector<Document>& documents, QWidget* parent) {
    QDialog dialog(parent);
    dialog.setWindowTitle(QObject::tr("Save a workspace"));
    auto* list = new QListWidget;
    list->setAccessibleName(QObject::tr("Documents to save"));
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const Document& document : documents) {
        (new QListWidgetItem(themedIcon(document.page.empty() ? "open" : document.page.c_str()),
                             titleOf(document), list))
            ->setCheckState(Qt::Checked);
    }
    const auto ticked = [&] {
        std::vector<Document> chosen;
        for (int place = 0; place < list->count(); ++place) {
            if (list->item(place)->checkState() == Qt::Checked) {
                chosen.push_back(documents[place]);
            }
        }
        return chosen;
    };
    auto* save = new QPushButton;
    auto* onlyCurrent = new QPushButton(QObject::tr("Only the one on show"));
    onlyCurrent->setEnabled(std::ranges::any_of(documents, &Document::isCurrent));
    QObject::connect(onlyCurrent, &QPushButton::clicked, list, [&] {
        for (int place = 0; place < list->count(); ++place) {
            list->item(place)->setCheckState(documents[place].isCurrent ? Qt::Checked : Qt::Unchecked);
        }
    });
    const auto count = [&] {
        save->setEnabled(!ticked().empty());
        save->setText(QObject::tr("Save %1 of %2…").arg(ticked().size()).arg(documents.size()));
    };
    count();
    auto* cancel = new QPushButton(QObject::tr("Cancel"));
    save->setProperty("role", "primary");
    QObject::connect(save, &QPushButton::clicked, &dialog, &QDialog::accept);
    QObject::connect(cancel, &QPushButton::clicked, &dialog, &QDialog::reject);
    QObject::connect(list, &QListWidget::itemChanged, save, count);
    dialog.setLayout(
        column({makeParagraph(QObject::tr("A workspace holds the files' paths, your settings and "
                                          "what you typed. The files stay where they are.")),
                Grow{list}, row({onlyCurrent, Stretch{}, cancel, save})},
               10, {16, 14, 16, 14}));
    save->setDefault(true);
    dialog.resize(500, 150 + (26 * std::min(list->count(), 13)));
    return dialog.exec() == QDialog::Accepted ? ticked() : std::vector<Document>();
}

void warnOfFilesOutside(const std::vector<Document>& documents, const Exporting& to) {
    QStringList outside;
    for (const Document& document : documents) {
        for (const std::string& file : document.allFiles()) {
            if (!isHubName(file) && *Path(file).lexically_relative(to.path.parent_path()).begin() == "..") {
                outside << QString::fromStdString(file);
            }
        }
    }
    outside.removeDuplicates();
    if (!outside.isEmpty()) {
        to.warnings.push_back(
            "The workspace is saved. These lie outside its folder, and will not travel with it: " +
            recentTitle(outside).replace("  +  ", ", ").toStdString() + ".");
    }
}

} // namespace

Export workspaceExport(const std::vector<Document>& documents, const QString& suggestedName) {
    const auto prepare = [documents](Export& prepared, QWidget* parent) {
        const std::vector<Document> chosen =
            documents.size() > 1 ? askWhichToSave(documents, parent) : documents;
        if (!chosen.empty()) {
            prepared.write = [chosen](const Exporting& to) {
                std::vector<Document> kept = chosen;
                for (Document& document : kept) {
                    keepShownFiles(document, to.path.parent_path() / (to.path.stem().string() + "-files"));
                }
                writeWorkspace(to.path, kept);
                warnOfFilesOutside(kept, to);
            };
        }
    };
    return {.title = QObject::tr("Save a workspace"), .suggestedName = suggestedName, .prepare = prepare};
}

} // namespace loupe
