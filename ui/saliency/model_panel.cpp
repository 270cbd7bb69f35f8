#include "ui/saliency/model_panel.h"

#include "core/base/text.h"
#include "core/saliency/recipe_summary.h"
#include "ui/widgets/assumptions_form.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QPushButton>

namespace loupe {

ModelPanel::ModelPanel(SaliencySession& session)
    : m_session(session), m_name(makeLabel({}, "title")), m_facts(makeParagraph()),
      m_device(makeComboBox(tr("Device"))), m_stretch(new QCheckBox(tr("Stretch this picture's range"))),
      m_chooseModule(new QPushButton(tr("Run it from its Python file…"))),
      m_assumptions(new AssumptionsForm({"resize", "crop", "mean", "std", "interpolation", "task"})) {
    m_device->addItems({"auto", "cpu", "cuda"}); // in the order of Device
    auto* labels = new QPushButton(tr("Class names from a file…"));
    setLayout(
        column({makeLabel(tr("MODEL"), "section"), row({m_name, Stretch{}, m_device}), m_facts, 10,
                makeLabel(tr("ASSUMED"), "section"), m_assumptions, 6, m_stretch, m_chooseModule, labels},
               4, {8, 0, 8, 0}));

    connect(&session, &SaliencySession::changed, this, &ModelPanel::refresh);
    connect(m_assumptions, &AssumptionsForm::overridden, this, &ModelPanel::assume);
    connect(m_chooseModule, &QPushButton::clicked, this, &ModelPanel::moduleRequested);
    connect(m_stretch, &QCheckBox::clicked, &session, &SaliencySession::setStretch);
    connect(m_device, &QComboBox::activated, this, [this](int device) {
        m_shown.reset(); // if it fails, the box goes back to the device in force
        emit editing();
        ChosenModel model = m_session.chosenModel();
        model.options.device = static_cast<Device>(device);
        m_session.loadModel(model);
    });
    connect(labels, &QPushButton::clicked, this, [this] {
        if (const QString path =
                QFileDialog::getOpenFileName(this, tr("Class names: one to a line, or JSON"));
            !path.isEmpty()) {
            assume("labels", path.toStdString());
        }
    });
}

void ModelPanel::refresh() {
    const auto& model = m_session.model();
    const auto& subject = m_session.subject();
    // A TIFF of unknown range cannot be read at all until it is stretched.
    m_stretch->setVisible(subject ? subject->input().photo && subject->input().photo->deep
                                  : m_session.picture().contains(".tif", Qt::CaseInsensitive));
    m_stretch->setChecked(m_session.stretch());
    if (!model || m_session.isLoading() || std::exchange(m_shown, model) == model) {
        return;
    }
    const ClassifierFacts& classifier = model->classifier;
    m_name->setText(shown(classifier.architecture));
    m_facts->setText(
        shown(classifier.describeOutputs() + ", " + formatCount(classifier.parameters, "parameter")));
    m_device->setCurrentIndex(static_cast<int>(m_session.chosenModel().options.device));
    m_device->setVisible(model->isCudaAvailable);
    const Fit fit = model->fit.value_or(Fit());
    const bool fitsBadly = fit.verdict == Fit::Verdict::Bad; // the banner says more
    QStringList summary{shown(summariseRecipe(model->recipe)) + '.',
                        fitsBadly ? tr("It does not fit the batch norms.") : shown(fit.describe())};
    bool hasOwnCode = !m_session.chosenModel().options.module.empty();
    for (const Assumption& each : model->assumptions) {
        if (each.name == "output") {
            summary << tr("The output is “%1”.").arg(shown(each.value));
        } else if (each.name == "task" && each.source == Source::Guess && classifier.task == Task::Classes &&
                   classifier.outputs == 1) {
            summary << tr("Its one output is read as a logit.");
        } else if (each.name == "wrapper") {
            summary << tr("Your own forward() is taken to add nothing.");
            hasOwnCode = true;
        }
    }
    summary.removeAll(QString());
    m_assumptions->showAssumptions(model->assumptions, summary.join(' '));
    m_chooseModule->setVisible(hasOwnCode);
}

void ModelPanel::assume(const std::string& name, const std::string& value) {
    ChosenModel model = m_session.request().model;
    setOverride(model.options.overrides, name, value);
    m_shown.reset(); // if the value is refused, the form goes back to the one in force
    emit editing();
    m_session.loadModel(model);
}

} // namespace loupe
