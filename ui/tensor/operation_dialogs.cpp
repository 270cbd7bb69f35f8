#include "ui/tensor/operation_dialogs.h"

#include "core/checkpoint/state_dict.h"
#include "core/jobs/checkpoint/writing.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QCheckBox>
#include <QDialog>
#include <QFileDialog>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>

#include <cmath>

namespace loupe {
namespace {

/// A form over a choice of format, with Cancel and a button that goes on to the file's name.
class SaveDialog final : public QDialog {
public:
    SaveDialog(QWidget* parent, const QString& title, const QString& explanation)
        : QDialog(parent), m_form(new QFormLayout), m_format(makeComboBox(tr("Format"))),
          m_problem(makeParagraph({}, "caution")), m_save(new QPushButton(tr("Save as…"))) {
        setWindowTitle(title);
        setMinimumWidth(520);
        m_format->addItem("safetensors", "safetensors");
        m_format->addItem("PyTorch (.pt)", "pt");
        m_form->setSpacing(8);
        m_form->addRow(tr("Format"), m_format);
        auto* cancel = new QPushButton(tr("Cancel"));
        m_save->setProperty("role", "primary");
        m_save->setDefault(true);
        connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
        connect(m_save, &QPushButton::clicked, this, &QDialog::accept);
        setLayout(column({makeLabel(title, "title"), makeParagraph(explanation), 6, m_form, 6,
                          row({Grow{m_problem}, cancel, m_save})},
                         8, {18, 16, 18, 16}));
    }

    QFormLayout& form() const { return *m_form; }
    QString suffix() const { return m_format->currentData().toString(); }

    /// Saving waits until there is none.
    void showProblem(const QString& problem) {
        m_problem->setText(problem);
        m_save->setEnabled(problem.isEmpty());
    }

    QLineEdit* addField(const QString& name, const QString& placeholder) {
        auto* field = new QLineEdit;
        field->setAccessibleName(name);
        field->setPlaceholderText(placeholder);
        m_form->addRow(name, field);
        return field;
    }

private:
    QFormLayout* m_form;
    QComboBox* m_format;
    QLabel* m_problem;
    QPushButton* m_save;
};

struct AveragedFile {
    QString source;
    QLineEdit* weight;
};

} // namespace

std::optional<ConvertChoice> askHowToConvert(QWidget* parent, const Checkpoint& checkpoint) {
    SaveDialog dialog(
        parent, QObject::tr("Convert"),
        QObject::tr(
            "Either format loads without running code. A .pt file keeps the nesting and the settings."));
    const StateDict weights = findStateDict(checkpoint.tensors, checkpoint.root);
    auto* weightsOnly = new QCheckBox(QObject::tr("The model's weights alone (%1 of %2 tensors)")
                                          .arg(weights.tensors.size())
                                          .arg(checkpoint.tensors.size()));
    weightsOnly->setAccessibleName(QObject::tr("Weights only"));
    weightsOnly->setEnabled(!weights.tensors.empty());
    QComboBox* type = makeComboBox(QObject::tr("Type"));
    type->addItems({QObject::tr("as they are"), "float32", "bfloat16", "float16", "float64"});
    dialog.form().addRow(QObject::tr("Keep"), weightsOnly);
    dialog.form().addRow(QObject::tr("Floats"), type);
    QLineEdit* select =
        dialog.addField(QObject::tr("Select"), QObject::tr("A regular expression, such as ^encoder"));
    QLineEdit* prefix = dialog.addField(QObject::tr("Strip prefix"), QObject::tr("Such as module."));
    QObject::connect(select, &QLineEdit::textChanged, &dialog, [&](const QString& pattern) {
        dialog.showProblem(QRegularExpression(pattern).isValid()
                               ? QString()
                               : QObject::tr("That is not a regular expression."));
    });
    if (dialog.exec() != QDialog::Accepted) {
        return std::nullopt;
    }
    const auto dtype = findDType(&DTypeTraits::name, type->currentText().toStdString());
    return ConvertChoice{{weightsOnly->isChecked(), select->text().toStdString(),
                          prefix->text().trimmed().toStdString(), dtype},
                         dialog.suffix()};
}

std::optional<AverageChoice> askWhatToAverage(QWidget* parent, const QStringList& sources) {
    SaveDialog dialog(parent, QObject::tr("Average"),
                      QObject::tr("The weighted mean of the models' weights, in their own types. The weights "
                                  "are divided by their sum, and 0 leaves a file out."));
    std::vector<AveragedFile> files;
    AverageChoice choice;
    const auto check = [&] {
        choice = {};
        bool readable = true;
        for (const auto& [source, field] : files) {
            const double weight = parseReal(field->text().trimmed().toStdString()).value_or(NAN);
            readable = readable && std::isfinite(weight);
            if (weight != 0) {
                choice.sources << source;
                choice.weights.push_back(weight);
            }
        }
        const QString tooFew = choice.sources.size() < 2 ? QObject::tr("Add another checkpoint.") : QString();
        dialog.showProblem(readable ? tooFew : QObject::tr("A weight is not a number."));
    };
    auto* list = new QVBoxLayout;
    const auto addFiles = [&](const QStringList& added) {
        for (const QString& source : added) {
            auto* weight = new QLineEdit("1");
            weight->setAccessibleName(QObject::tr("Weight %1").arg(files.size() + 1));
            weight->setFixedWidth(70);
            auto* name = new ElidedLabel;
            name->setText(shortName(source));
            name->setToolTip(plainToolTip(source));
            list->addLayout(row({weight, makeLabel("×", "muted"), Grow{name}}));
            files.push_back({source, weight});
            QObject::connect(weight, &QLineEdit::textChanged, &dialog, check);
        }
        check();
    };
    auto* add = new QPushButton(QObject::tr("Add checkpoints…"));
    add->setAutoDefault(false);
    QObject::connect(add, &QPushButton::clicked, &dialog, [&] {
        addFiles(QFileDialog::getOpenFileNames(&dialog, add->text(), QFileInfo(sources.front()).path()));
    });
    dialog.form().addRow(QObject::tr("Files"), column({list, row({add, Stretch{}})}));
    addFiles(sources);
    if (dialog.exec() != QDialog::Accepted) {
        return std::nullopt;
    }
    choice.suffix = dialog.suffix();
    return choice;
}

Export averageExport(const QStringList& sources) {
    return {.title = QObject::tr("Average of checkpoints"),
            .prepare = [sources](Export& prepared, QWidget* parent) {
                const auto choice = askWhatToAverage(parent, sources);
                if (choice) {
                    prepared.suggestedName = "average." + choice->suffix;
                    prepared.write = [choice](const Exporting& to) {
                        to.warnings =
                            run(AverageRequest{stdStrings(choice->sources), to.path, choice->weights},
                                to.progress)
                                .warnings;
                    };
                }
            }};
}

} // namespace loupe
