#include "ui/text/text_files_panel.h"

#include "core/base/text.h"
#include "core/text/input/columns.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QCheckBox>
#include <QMenu>
#include <QPushButton>

namespace loupe {
namespace {

QLayout* labelledChoice(const QString& title, QWidget* choice) {
    QLabel* label = makeLabel(title, "muted");
    label->setMinimumWidth(90);
    return row({label, Grow{choice}});
}

} // namespace

TextFilesPanel::TextFilesPanel(TextSession& session) : m_session(session) {
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&session, &TextSession::filesChanged, this, &TextFilesPanel::rebuild);
    rebuild();
}

void TextFilesPanel::rebuild() {
    QBoxLayout* rows = column({}, 6, {12, 10, 8, 10});
    for (std::size_t index = 0; index < m_session.files().size(); ++index) {
        rows->addLayout(makeFileRow(index));
    }
    addColumnChoices(*rows);
    auto* add = new QPushButton(tr("Add a file…"));
    connect(add, &QPushButton::clicked, this, &TextFilesPanel::browseRequested);
    rows->addLayout(row({add, Stretch{}}));
    rows->addStretch();
    if (QWidget* old = takeWidget()) {
        old->deleteLater(); // one of its controls may be the cause of this
    }
    setWidget(framed(rows));
}

QLayout* TextFilesPanel::makeFileRow(std::size_t index) {
    const OpenText& open = m_session.files()[index];
    auto* name = new ElidedLabel;
    name->setText(shortName(open.path));
    name->setToolTip(plainToolTip(
        open.path + '\n' + shown(formatCount(static_cast<std::int64_t>(open.file->segments), "segment"))));
    QComboBox* role = makeComboBox(tr("Role of %1").arg(name->text()));
    static constexpr std::array kRoles{TextRole::Reference, TextRole::Candidate, TextRole::Source};
    role->addItems({tr("Reference"), tr("System"), tr("Source")});
    role->setCurrentIndex(static_cast<int>(std::ranges::find(kRoles, open.role) - kRoles.begin()));
    connect(role, &QComboBox::activated, this,
            [this, index](int item) { m_session.setRole(index, kRoles.at(item)); });
    auto* remove = new QAction(themedIcon("close"), tr("Remove %1").arg(name->text()), name);
    remove->setToolTip(tr("Remove from the comparison"));
    connect(remove, &QAction::triggered, this, [this, index] { m_session.removeFile(index); });
    return row({Grow{name}, role, makeToolButton(remove, Qt::ToolButtonIconOnly)}, 4);
}

QLayout* TextFilesPanel::makeColumnRow(const TextFile& file, TextRole role) {
    const auto field = role == TextRole::Candidate ? &ColumnChoice::candidates : &ColumnChoice::references;
    std::vector<std::string> chosen = m_session.columns().*field;
    for (const TextColumn* guess :
         chosen.empty() ? guessColumns(file, role) : std::vector<const TextColumn*>()) {
        chosen.push_back(guess->name);
    }
    const QString title = role == TextRole::Candidate ? tr("Candidates in") : tr("References in");
    auto* button =
        new QPushButton(chosen.empty() ? tr("Choose…")
                                       : fontMetrics()
                                             .elidedText(shown(fmt::format("{}", fmt::join(chosen, ", "))),
                                                         Qt::ElideRight, 104)
                                             .replace('&', "&&"));
    button->setAccessibleName(title);
    button->setProperty("role", chosen.empty() ? "primary" : "");
    button->setMenu(new QMenu(button));
    for (const TextColumn& each : file.columns) {
        const QString start = QString::fromUtf8((*each.texts.front())[0].substr(0, 200)).simplified();
        QAction* item = button->menu()->addAction(
            QString(shown(each.name) + ":  " + fontMetrics().elidedText(start, Qt::ElideRight, 260))
                .replace('&', "&&"));
        item->setCheckable(true);
        item->setChecked(std::ranges::count(chosen, each.name) > 0);
        connect(
            item, &QAction::triggered, this,
            [this, field, chosen, name = each.name] {
                ColumnChoice columns = m_session.columns();
                columns.*field = chosen;
                if (std::erase(columns.*field, name) == 0) {
                    (columns.*field).push_back(name);
                }
                m_session.setColumns(columns);
            },
            Qt::QueuedConnection); // the menu closes before its button goes
    }
    return labelledChoice(title, button);
}

QLayout* TextFilesPanel::makeFieldRow(const QString& title, std::string ColumnChoice::* choice,
                                      const QStringList& others) {
    QComboBox* box = makeComboBox(title);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    box->addItem(tr("automatic"), QString());
    for (const QString& other : others) {
        box->addItem(other == "none" ? tr("their order") : other, other);
    }
    for (const OpenText& open : m_session.files()) {
        for (const TextColumn& each : open.file->columns) {
            if (const QString name = QString::fromStdString(each.name);
                open.file->hasNames && box->findData(name) < 0) {
                box->addItem(shown(each.name), name);
            }
        }
    }
    box->setCurrentIndex(std::max(0, box->findData(QString::fromStdString(m_session.columns().*choice))));
    connect(box, &QComboBox::activated, this, [this, box, choice] {
        ColumnChoice columns = m_session.columns();
        columns.*choice = box->currentData().toString().toStdString();
        m_session.setColumns(columns);
    });
    return labelledChoice(title, box);
}

void TextFilesPanel::addColumnChoices(QBoxLayout& rows) {
    const auto& files = m_session.files();
    const bool hasReferenceFile = std::ranges::count(files, TextRole::Reference, &OpenText::role) > 0;
    for (const TextRole role : {TextRole::Candidate, TextRole::Reference}) {
        const auto table = std::ranges::find_if(files, [&](const OpenText& open) {
            return !holdsOneText(*open.file) && open.role != TextRole::Source &&
                   (open.role == role || !hasReferenceFile);
        });
        if (table != files.end()) {
            rows.addLayout(makeColumnRow(*table->file, role));
        }
    }
    const auto anyFile = [&](auto test) {
        return std::ranges::any_of(files, [&](const auto& open) { return test(*open.file); });
    };
    if (anyFile([](const TextFile& file) {
            return file.hasNames && file.columns.size() > 2 && !holdsOneText(file);
        })) {
        rows.addLayout(makeFieldRow(tr("Source in"), &ColumnChoice::source, {}));
    }
    if (anyFile([](const TextFile& file) {
            return std::ranges::any_of(file.columns, isNamedLikeId, &TextColumn::name);
        })) {
        rows.addLayout(makeFieldRow(tr("Pair by"), &ColumnChoice::id, {"none"}));
    }
    if (m_session.columns().hasHeader || std::ranges::any_of(files, [](const auto& open) {
            return open.file->isTable() && !open.file->hasNames;
        })) {
        auto* header = new QCheckBox(tr("The first row is a header"));
        header->setChecked(m_session.columns().hasHeader);
        connect(header, &QCheckBox::clicked, this,
                [this](bool checked) { m_session.setColumns({.hasHeader = checked}); });
        rows.addWidget(header);
    }
}

} // namespace loupe
