#include "ui/widgets/assumptions_form.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QGridLayout>
#include <QLineEdit>

#include <algorithm>

namespace loupe {

AssumptionsForm::AssumptionsForm() {
    setLayout(column({}));
}

void AssumptionsForm::showAssumptions(std::vector<Assumption> assumptions) {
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
    std::ranges::stable_partition(assumptions,
                                  [](const Assumption& each) { return each.source != Source::Config; });

    auto* grid = new QGridLayout;
    grid->setContentsMargins({});
    grid->setSpacing(6);
    grid->setColumnStretch(1, 1);
    m_rows = framed(grid);
    layout()->addWidget(m_rows);
    for (const Assumption& assumption : assumptions) {
        const int line = grid->rowCount();
        QWidget* editor = makeEditor(assumption);
        editor->setAccessibleName(shown(assumption.name));
        editor->setAccessibleDescription(shown(assumption.reason));
        editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(makeLabel(shown(assumption.name), "muted"), line, 0);
        grid->addWidget(editor, line, 1);
        grid->addWidget(makeOrigin(assumption), line, 2);
        for (int cell = 0; cell < 2; ++cell) {
            grid->itemAtPosition(line, cell)
                ->widget()
                ->setToolTip(plainToolTip(shown(assumption.name + " = " + assumption.value) + '\n' +
                                          shown(assumption.reason)));
        }
        if (editor->accessibleName() == focused) {
            editor->setFocus();
        }
    }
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
        QLabel* origin = assumption.source == Source::Guess ? makeLabel(tr("guess"), "guess")
                                                            : makeLabel(tr("config"), "note");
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

} // namespace loupe
