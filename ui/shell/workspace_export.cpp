#include "ui/shell/workspace_export.h"

#include "core/jobs/workspace/workspace.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>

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
    auto* save = new QPushButton(QObject::tr("Save…"));
    auto* cancel = new QPushButton(QObject::tr("Cancel"));
    save->setProperty("role", "primary");
    QObject::connect(save, &QPushButton::clicked, &dialog, &QDialog::accept);
    QObject::connect(cancel, &QPushButton::clicked, &dialog, &QDialog::reject);
    QObject::connect(list, &QListWidget::itemChanged, save, [&] { save->setEnabled(!ticked().empty()); });
    dialog.setLayout(
        column({makeParagraph(QObject::tr("A workspace holds the files' paths, your settings and "
                                          "what you typed. The files stay where they are.")),
                Grow{list}, row({Stretch{}, cancel, save})},
               10, {16, 14, 16, 14}));
    save->setDefault(true);
    dialog.resize(480, 320);
    return dialog.exec() == QDialog::Accepted ? ticked() : std::vector<Document>();
}

/// As the Python package names them.
void refuseFilesOfShow(const Document& document) {
    for (const std::string& file : document.allFiles()) {
        if (file.find("/tensorloupe-shown-") != std::string::npos) {
            throw Error("show() wrote it to a folder that will be cleared",
                        "Write it with tensorloupe.save(), or leave its document out of the workspace.",
                        file);
        }
    }
}

} // namespace

Export workspaceExport(const std::vector<Document>& documents, const QString& suggestedName) {
    const auto prepare = [documents](Export& prepared, QWidget* parent) {
        const std::vector<Document> chosen =
            documents.size() > 1 ? askWhichToSave(documents, parent) : documents;
        if (!chosen.empty()) {
            prepared.write = [chosen](const Exporting& to) {
                std::ranges::for_each(chosen, refuseFilesOfShow);
                writeWorkspace(to.path, chosen);
            };
        }
    };
    return {.title = QObject::tr("Save a workspace"), .suggestedName = suggestedName, .prepare = prepare};
}

} // namespace loupe
