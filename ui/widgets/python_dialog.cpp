#include "ui/widgets/python_dialog.h"

#include "core/base/error.h"
#include "core/saliency/python/python_search.h"
#include "ui/widgets/parts.h"

#include <QDialog>
#include <QFileDialog>
#include <QFileInfo>
#include <QFormLayout>
#include <QPushButton>
#include <QSettings>

namespace loupe {
namespace {

QComboBox* makeTypedChoice(const QString& name, const QString& placeholder) {
    QComboBox* box = makeComboBox(name);
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->lineEdit()->setPlaceholderText(placeholder);
    return box;
}

/// A form that ends in the choice of a Python, and a button that says what will happen.
class PythonDialog final : public QDialog {
public:
    PythonDialog(QWidget* parent, const QString& title, const QString& explanation)
        : QDialog(parent), m_form(new QFormLayout),
          m_python(makeTypedChoice(tr("Python"), tr("The path of a Python that has torch"))),
          m_problem(makeParagraph({}, "caution")), m_run(new QPushButton(tr("Run Python"))) {
        setWindowTitle(title);
        setMinimumWidth(600);
        m_form->setSpacing(8);
        m_form->addRow(tr("Python"),
                       row({Grow{m_python}, makeBrowser(tr("Browse…"), [this] {
                                const QString path = QFileDialog::getOpenFileName(
                                    this, tr("A Python that has torch"), {}, {}, nullptr,
                                    QFileDialog::DontResolveSymlinks); // a link is its environment
                                if (!path.isEmpty()) {
                                    m_python->setEditText(path);
                                }
                            })}));
        auto* cancel = new QPushButton(tr("Cancel"));
        m_run->setProperty("role", "primary");
        m_run->setDefault(true);
        connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
        connect(m_run, &QPushButton::clicked, this, &QDialog::accept);
        connect(this, &QDialog::accepted, this,
                [this] { QSettings().setValue("python", QString::fromStdString(python())); });
        connect(m_python, &QComboBox::editTextChanged, this, [this] { check(); });
        setLayout(column({makeLabel(title, "title"), makeParagraph(explanation), 6, m_form, 6,
                          row({Grow{m_problem}, cancel, m_run})},
                         8, {18, 16, 18, 16}));
    }

    QPushButton* makeBrowser(const QString& title, const std::function<void()>& browse) const {
        auto* button = new QPushButton(title);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, browse);
        return button;
    }

    QFormLayout& form() const { return *m_form; }
    std::string python() const { return m_python->currentText().trimmed().toStdString(); }

    void offerPythons(const std::vector<Path>& found, const std::string& earlier) {
        QStringList paths(QString::fromStdString(earlier));
        for (const Path& python : found) {
            paths << QString::fromStdString(python);
        }
        paths << QSettings().value("python").toString();
        paths.removeAll(QString());
        paths.removeDuplicates();
        m_python->clear();
        m_python->addItems(paths);
        check();
    }

    /// Running waits until there is none.
    void setProblem(const QString& problem) {
        m_ownProblem = problem;
        check();
    }

private:
    void check() {
        const QString lacking =
            python().empty() ? tr("No Python with torch was found. Name one.") : QString();
        m_problem->setText(m_ownProblem.isEmpty() ? lacking : m_ownProblem);
        m_run->setEnabled(m_problem->text().isEmpty());
    }

    QFormLayout* m_form;
    QComboBox* m_python;
    QLabel* m_problem;
    QPushButton* m_run;
    QString m_ownProblem;
};

QStringList buildersIn(const QString& file) {
    QStringList builders;
    try {
        for (const std::string& builder : listModelBuilders(readTextFile(file.toStdString()))) {
            builders << shown(builder);
        }
    } catch (const Error&) {
        return {}; // the form says that there is no such file, and Python that it cannot read it
    }
    return builders;
}

} // namespace

std::optional<ModelOptions> askForModule(QWidget* parent, const QString& weights, ModelOptions earlier) {
    PythonDialog dialog(
        parent, QObject::tr("Build the model with your Python"),
        QObject::tr("This runs the file, with your rights, so choose only code that you trust. "
                    "The weights must fit the module exactly. The result is kept, and Python "
                    "runs again only when a file changes."));
    auto* file = new QLineEdit;
    file->setAccessibleName(QObject::tr("File"));
    file->setPlaceholderText(QObject::tr("The .py file that defines the model"));
    QComboBox* builder = makeTypedChoice(QObject::tr("Module"), QObject::tr("Such as Net(10)"));
    const auto browse = [&] {
        const QString path =
            QFileDialog::getOpenFileName(&dialog, QObject::tr("The Python file that defines the model"),
                                         QFileInfo(weights).path(), "Python (*.py)");
        if (!path.isEmpty()) {
            file->setText(path);
        }
    };
    dialog.form().insertRow(0, QObject::tr("File"),
                            row({Grow{file}, dialog.makeBrowser(QObject::tr("Browse…"), browse)}));
    dialog.form().insertRow(1, QObject::tr("Module"), builder);
    dialog.form().insertRow(
        2, QString(), makeLabel(QObject::tr("Put values in the place of its parameters' names."), "note"));
    const auto check = [&] {
        if (!file->text().endsWith(".py") || !QFileInfo(file->text()).isFile()) {
            return dialog.setProblem(QObject::tr("Choose a .py file."));
        }
        dialog.setProblem(builder->currentText().trimmed().isEmpty() ? QObject::tr("Say what to build.")
                                                                     : QString());
    };
    const auto readFile = [&] {
        builder->clear();
        builder->addItems(buildersIn(file->text()));
        dialog.offerPythons(findPythons({"torch"}, file->text().toStdString()), earlier.python);
        check();
    };
    const QString module = QString::fromStdString(earlier.module);
    file->setText(module.contains(".py:") ? module.section(".py:", 0, 0) + ".py" : QString());
    readFile();
    if (!module.section(".py:", 1).isEmpty()) {
        builder->setEditText(module.section(".py:", 1));
        check();
    }
    QObject::connect(file, &QLineEdit::textChanged, &dialog, readFile);
    QObject::connect(builder, &QComboBox::editTextChanged, &dialog, check);
    file->setFocus();
    if (dialog.exec() != QDialog::Accepted) {
        return std::nullopt;
    }
    earlier.module =
        (QFileInfo(file->text()).absoluteFilePath() + ':' + builder->currentText().trimmed()).toStdString();
    earlier.python = dialog.python();
    return earlier;
}

std::optional<ModelOptions> askForPython(QWidget* parent, ModelOptions earlier) {
    PythonDialog dialog(
        parent, QObject::tr("Build the model with your Python"),
        QObject::tr("timm or transformers builds it from its config, and exports it. No code from "
                    "the model's folder runs, and nothing is downloaded. The result is kept."));
    std::vector<Path> found;
    for (const auto& packages :
         std::vector<std::vector<std::string>>{{"timm", "transformers"}, {"transformers"}, {"timm"}}) {
        std::ranges::copy(findPythons(packages), std::back_inserter(found));
    }
    dialog.offerPythons(found, earlier.python);
    if (dialog.exec() != QDialog::Accepted) {
        return std::nullopt;
    }
    earlier.python = dialog.python();
    earlier.mayRunPython = true;
    return earlier;
}

} // namespace loupe
