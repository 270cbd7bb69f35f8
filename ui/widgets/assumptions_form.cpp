#include "ui/widgets/assumptions_form.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QGridLayout>
#include <QLineEdit>

#include <algorithm>

namespace loupe {
namespace {

constexpr qsizetype kMostSummarised = 4;
/// A longer value is put under its name, where it has the panel's whole width.
constexpr std::size_t kLongestValueBeside = 11;

QString summaryOf(const std::vector<Assumption>& assumptions) {
    QStringList parts;
    for (const Assumption& assumption : assumptions) {
        if (assumption.source != Source::Config) {
            parts << shown(assumption.name + ": " + assumption.value);
        }
    }
    if (parts.isEmpty()) {
        return QObject::tr("All as the files state it.");
    }
    const QString listed = parts.mid(0, kMostSummarised).join(", ");
    return parts.size() > kMostSummarised ? listed + ", …" : listed;
}

QString countsOf(const std::vector<Assumption>& assumptions) {
    QStringList counts;
    for (const auto& [source, words] : {std::pair(Source::Guess, QObject::tr("%1 guessed")),
                                        std::pair(Source::Measured, QObject::tr("%1 measured")),
                                        std::pair(Source::User, QObject::tr("%1 set by you"))}) {
        if (const auto count = std::ranges::count(assumptions, source, &Assumption::source); count > 0) {
            counts << words.arg(count);
        }
    }
    return counts.isEmpty() ? QObject::tr("%1 stated").arg(assumptions.size()) : counts.join(", ");
}

} // namespace

AssumptionsForm::AssumptionsForm(std::vector<std::string> leading)
    : m_leading(std::move(leading)), m_summary(makeParagraph({}, "")), m_fold(new QToolButton) {
    m_fold->setAccessibleName(tr("Assumptions"));
    m_fold->setToolTip(tr("See where each comes from, and change it"));
    m_fold->setProperty("role", "fold");
    m_fold->setCheckable(true);
    m_fold->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_fold->setIconSize({14, 14});
    setLayout(column({m_summary, row({m_fold, Stretch{}})}, 4));
    connect(m_fold, &QToolButton::toggled, this, &AssumptionsForm::followFold);
    hide();
}

void AssumptionsForm::followFold() {
    m_fold->setIcon(themedIcon(m_fold->isChecked() ? "chevron" : "chevron-right"));
    if (m_rows != nullptr) {
        m_rows->setVisible(m_fold->isChecked());
    }
}

void AssumptionsForm::showAssumptions(std::vector<Assumption> assumptions, const QString& summary) {
    QString focused;
    if (m_rows != nullptr) {
        if (const QWidget* focus = window()->focusWidget(); m_rows->isAncestorOf(focus)) {
            focused = focus->accessibleName();
        }
        for (QWidget* editor : m_rows->findChildren<QWidget*>()) {
            editor->blockSignals(true); // losing the focus would commit its text again
        }
        m_rows->setParent(nullptr);
        m_rows->deleteLater();
    }
    std::ranges::stable_sort(assumptions, {}, [&](const Assumption& each) {
        return std::pair(std::ranges::find(m_leading, each.name), each.source == Source::Config);
    });
    setVisible(!assumptions.empty());
    m_summary->setText(summary.isEmpty() ? summaryOf(assumptions) : summary);
    m_fold->setText(countsOf(assumptions));

    auto* grid = new QGridLayout;
    grid->setContentsMargins({});
    grid->setSpacing(6);
    grid->setColumnStretch(1, 1);
    m_rows = framed(grid);
    layout()->addWidget(m_rows);
    for (const Assumption& assumption : assumptions) {
        addRow(assumption, *grid);
    }
    followFold();
    for (QWidget* editor : m_rows->findChildren<QWidget*>()) {
        if (!focused.isEmpty() && editor->accessibleName() == focused) {
            editor->setFocus();
        }
    }
}

void AssumptionsForm::addRow(const Assumption& assumption, QGridLayout& grid) {
    const int line = grid.rowCount();
    QLabel* name = makeLabel(shown(assumption.name), "muted");
    QWidget* editor = makeEditor(assumption);
    editor->setAccessibleName(shown(assumption.name));
    editor->setAccessibleDescription(shown(assumption.reason));
    editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    for (QWidget* part : {static_cast<QWidget*>(name), editor}) {
        part->setToolTip(plainToolTip(shown(assumption.name + " = " + assumption.value) + '\n' +
                                      shown(assumption.reason)));
    }
    grid.addWidget(name, line, 0);
    if (assumption.value.size() > kLongestValueBeside) {
        grid.addWidget(editor, line + 1, 0, 1, 3);
    } else {
        grid.addWidget(editor, line, 1);
    }
    grid.addWidget(makeOrigin(assumption), line, 2, Qt::AlignRight);
}

QWidget* AssumptionsForm::makeEditor(const Assumption& assumption) {
    if (assumption.choices.empty()) {
        QLineEdit* field = makeCommittedField({}, {}, [this, name = assumption.name](const QString& value) {
            emit overridden(name, value.trimmed().toStdString());
        });
        field->setText(QString::fromStdString(assumption.value));
        field->setCursorPosition(0);
        return field;
    }
    QComboBox* box = makeComboBox({});
    for (const std::string& choice : assumption.choices) {
        box->addItem(shown(choice));
    }
    box->setCurrentText(shown(assumption.value));
    connect(box, &QComboBox::activated, this,
            [this, assumption](int index) { emit overridden(assumption.name, assumption.choices[index]); });
    return box;
}

QWidget* AssumptionsForm::makeOrigin(const Assumption& assumption) {
    if (assumption.source != Source::User) {
        QLabel* origin = makeLabel(kSourceNames.at(static_cast<std::size_t>(assumption.source)),
                                   assumption.source == Source::Guess ? "guess" : "note");
        origin->setToolTip(plainToolTip(shown(assumption.reason)));
        return origin;
    }
    auto* reset =
        new QAction(themedIcon("close", &Theme::accent), tr("Reset %1").arg(shown(assumption.name)), m_rows);
    connect(reset, &QAction::triggered, this, [this, name = assumption.name] { emit overridden(name, {}); });
    QToolButton* button = makeToolButton(reset, Qt::ToolButtonIconOnly);
    button->setFixedHeight(26);
    return button;
}

void setOverride(Overrides& overrides, const std::string& name, const std::string& value) {
    if (value.empty()) {
        overrides.erase(name);
    } else {
        overrides[name] = value;
    }
}

} // namespace loupe
