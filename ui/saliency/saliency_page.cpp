#include "ui/saliency/saliency_page.h"

#include "core/base/text.h"
#include "core/model/labels.h"
#include "ui/saliency/model_panel.h"
#include "ui/saliency/predictions_panel.h"
#include "ui/saliency/saliency_canvas.h"
#include "ui/saliency/saliency_controls.h"
#include "ui/saliency/saliency_outputs.h"
#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"

#include <QAction>
#include <QInputDialog>
#include <QListWidget>
#include <QPushButton>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

namespace loupe {

SaliencyPage::SaliencyPage(JobRunner& runner)
    : m_session(runner), m_pictures(new QListWidget), m_controls(new SaliencyControls),
      m_canvas(new SaliencyCanvas), m_placeholder(new EmptyState("saliency", {}, {})),
      m_browse(m_placeholder->addButton(tr("Open files…"))),
      m_trySample(m_placeholder->addButton(tr("Try the sample"))), m_centre(new QStackedWidget),
      m_predictions(new PredictionsPanel), m_model(new ModelPanel(m_session)) {
    layOut();
    connectControls();
    connect(&m_session, &SaliencySession::changed, this, &SaliencyPage::refresh);
    connect(&m_session, &SaliencySession::failed, this, &SaliencyPage::showFailure);
    refresh();
}

void SaliencyPage::layOut() {
    m_pictures->setAccessibleName(tr("Pictures"));
    m_pictures->setUniformItemSizes(true);
    m_pictures->setTextElideMode(Qt::ElideMiddle);
    m_pictures->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_pictures->setStyleSheet("QListWidget::item { padding-left: 8px; }");
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(m_canvas);

    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidget(framed(column({m_predictions, m_model, Stretch{}}, 18, {6, 14, 6, 14})));
    m_details = framed(column({scroller}), "panel");
    m_details->setMinimumWidth(290);

    setContent(makeSplitter(Qt::Horizontal,
                            {m_pictures, framed(column({m_controls, Grow{m_centre}}, 0)), m_details},
                            {150, 700, 330}, 1));
}

void SaliencyPage::connectControls() {
    connect(m_browse, &QPushButton::clicked, this, &Page::browseRequested);
    connect(m_trySample, &QPushButton::clicked, this,
            [this] { emit openRequested(unpackOrReport(sampleFor("saliency"))); });
    connect(m_canvas, &SaliencyCanvas::pointedAt, this, &Page::pointedAt);
    connect(m_model, &ModelPanel::editing, &errors(), &QWidget::hide);

    connect(m_controls, &SaliencyControls::methodChosen, this,
            [this](const std::string& id) { changeOption(&SaliencyOptions::method, id); });
    connect(m_controls, &SaliencyControls::layerChosen, this,
            [this](const std::string& name) { changeOption(&SaliencyOptions::layer, name); });
    connect(m_predictions, &PredictionsPanel::classChosen, this,
            [this](const std::string& name) { changeOption(&SaliencyOptions::target, name); });
    connect(m_controls, &SaliencyControls::overlayStyleChanged, this,
            [this] { m_canvas->setOverlayStyle(m_controls->overlayStyle()); });
    connect(m_controls, &SaliencyControls::fitRequested, &m_canvas->viewport(), &Viewport::fit);

    connect(m_pictures, &QListWidget::currentRowChanged, this, [this](int row) {
        errors().hide();
        m_session.setPicture(m_listed.value(row));
    });
    QAction* remove = m_pictures->addAction(tr("Remove from the list"), QKeySequence::Delete, this, [this] {
        errors().hide();
        m_session.removePicture(QString(m_session.picture()));
    });
    remove->setShortcutContext(Qt::WidgetShortcut);
    m_pictures->setContextMenuPolicy(Qt::ActionsContextMenu);
}

void SaliencyPage::changeOption(std::string SaliencyOptions::* option, const std::string& value) {
    SaliencyOptions options = m_session.options();
    options.*option = value;
    if (!findMethod(options.method).usesLayer) {
        options.layer.clear();
    }
    try {
        checkOptions(*m_session.model().loaded, options); // a mistyped class leaves the map as it is
        errors().hide();
        m_session.setOptions(options);
    } catch (const Error& error) {
        errors().showError(error);
    }
}

void SaliencyPage::open(const FileSet& files) {
    errors().hide();
    if (!files.checkpoints.isEmpty()) {
        const SaliencySession::Model current = m_session.model();
        const bool same = files.checkpoints.front() == current.source;
        m_session.loadModel(files.checkpoints.front(),
                            same ? current.options : ModelOptions{current.options.device});
    }
    if (!files.pictures.isEmpty()) {
        m_session.addPictures(files.pictures);
    }
    if (files.checkpoints.size() > 1) {
        errors().showError(Error("this is a second checkpoint, not a picture", "One model runs at a time.",
                                 files.checkpoints[1].toStdString()));
    }
}

void SaliencyPage::refresh() {
    const auto& result = m_session.result();
    const bool hasModel = m_session.model().loaded != nullptr;
    m_controls->setVisible(hasModel);
    m_details->setVisible(hasModel);
    m_predictions->setVisible(result != nullptr);
    m_controls->showOptions(m_session.options(), result ? &result->explanation : nullptr);
    m_centre->setCurrentIndex(result ? 1 : 0);
    if (result) {
        m_canvas->showResult(result, m_session.isBusy());
    }
    if (result && !m_session.isBusy()) {
        m_predictions->showPredictions(result->explanation, result->model.loaded->labels);
    }
    if (std::exchange(m_shown, result) != result && result) {
        emit opened({result->model.source, result->picture});
    }
    refreshPictureList();
    refreshPlaceholder();
    refreshWarnings();
    emit changed();
}

void SaliencyPage::refreshPictureList() {
    const QSignalBlocker quiet(m_pictures);
    if (m_listed != m_session.pictures()) {
        m_listed = m_session.pictures();
        m_pictures->clear();
        for (const QString& picture : m_listed) {
            (new QListWidgetItem(shortName(picture), m_pictures))->setToolTip(plainToolTip(picture));
        }
    }
    m_pictures->setCurrentRow(static_cast<int>(m_listed.indexOf(m_session.picture())));
    m_pictures->setVisible(m_listed.size() > 1);
}

void SaliencyPage::refreshPlaceholder() {
    const bool hasModel = m_session.model().loaded != nullptr;
    const bool hasPicture = !m_session.picture().isEmpty();
    const QString models =
        tr("A ResNet from torchvision, timm or Hugging Face: its checkpoint, or its folder.");
    if (m_session.isBusy()) {
        m_placeholder->setText(
            m_session.isLoading() ? tr("Loading the model…") : tr("Looking at the picture…"), {});
    } else if (!hasModel) {
        m_placeholder->setText(hasPicture ? tr("Now drop a model") : tr("Drop a model and a photo here"),
                               models);
    } else if (!hasPicture) {
        m_placeholder->setText(tr("Now drop a photo"),
                               tr("A picture, a folder of them, or a preprocessed input as .npy."));
    } else {
        m_placeholder->setText(tr("No map for this picture"),
                               tr("Drop another picture, or press F5 to try again."));
    }
    m_browse->setVisible(!m_session.isBusy());
    m_trySample->setVisible(!m_session.isBusy() && !hasModel);
}

void SaliencyPage::refreshWarnings() {
    std::vector<std::string> all;
    const auto add = [&](const std::vector<std::string>& more) {
        all.insert(all.end(), more.begin(), more.end());
    };
    if (m_session.model().loaded) {
        add(m_session.model().loaded->warnings);
    }
    if (m_shown) {
        add(m_shown->input->photo ? m_shown->input->photo->notes : std::vector<std::string>());
        add(m_shown->explanation.warnings);
    }
    if (std::exchange(m_warned, all) != all) { // dismissed ones stay dismissed
        warnings().showWarnings(all);
    }
}

void SaliencyPage::showFailure(const Error& error, bool whileLoading) {
    errors().showError(error);
    // The form of assumptions needs a loaded model, so one that cannot load without one is offered this.
    if (whileLoading && contains(lowerCase(error.advice()), "assume")) {
        errors().offer(tr("Assume…"), [this, wanted = m_session.wantedModel()] {
            const QString typed = QInputDialog::getText(this, tr("Load with an assumption"), "NAME=VALUE");
            if (typed.contains('=')) {
                ModelOptions options = wanted.options;
                options.overrides[typed.section('=', 0, 0).trimmed().toStdString()] =
                    typed.section('=', 1).toStdString();
                errors().hide();
                m_session.loadModel(wanted.source, options);
            }
        });
    }
}

FileSet SaliencyPage::files() const {
    FileSet open{{(m_session.isLoading() ? m_session.wantedModel() : m_session.model()).source},
                 {m_session.picture()}};
    open.checkpoints.removeAll(QString());
    open.pictures.removeAll(QString());
    return open;
}

void SaliencyPage::reload() {
    errors().hide();
    m_session.reload();
}

void SaliencyPage::focusSearch() {
    m_predictions->focusSearch();
}

std::vector<Export> SaliencyPage::exports() const {
    return m_shown ? saliencyExports(m_shown, m_controls->overlayStyle()) : std::vector<Export>();
}

std::vector<Path> SaliencyPage::inputs() const {
    std::vector<Path> paths =
        m_session.model().loaded ? m_session.model().loaded->files : std::vector<Path>();
    for (const QString& picture : m_session.pictures()) {
        paths.emplace_back(picture.toStdString());
    }
    return paths;
}

QStringList SaliencyPage::commandLine() const {
    return m_shown ? saliencyCommandLine(*m_shown, m_controls->overlayStyle()) : QStringList();
}

void SaliencyPage::saveState(QSettings& settings) const {
    settings.setValue("colours", shown(m_controls->overlayStyle().colours->name()));
    settings.setValue("opacity", m_controls->overlayStyle().opacity);
}

void SaliencyPage::restoreState(const QSettings& settings) {
    m_controls->setOverlayStyle(settings.value("colours").toString(),
                                settings.value("opacity", OverlayStyle::kUsualOpacity).toDouble());
}

} // namespace loupe
