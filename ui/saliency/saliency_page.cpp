#include "ui/saliency/saliency_page.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/saliency/labels.h"
#include "ui/saliency/likeness_panel.h"
#include "ui/saliency/model_panel.h"
#include "ui/saliency/overlay_controls.h"
#include "ui/saliency/picture_list.h"
#include "ui/saliency/predictions_panel.h"
#include "ui/saliency/saliency_outputs.h"
#include "ui/saliency/saliency_tabs.h"
#include "ui/saliency/saliency_view.h"
#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/python_dialog.h"

#include <fmt/ranges.h>

#include <QAction>
#include <QInputDialog>
#include <QPushButton>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

namespace loupe {
namespace {

/// The tensor's name may have a checkpoint's prefix before the layer's.
bool hasWeight(const std::string& layer, const std::string& tensor) {
    const std::string module = tensor.substr(0, tensor.rfind('.'));
    return module == layer || module.ends_with('/' + layer) || module.ends_with("model." + layer) ||
           module.ends_with("module." + layer);
}

} // namespace

SaliencyPage::SaliencyPage(JobRunner& runner)
    : m_session(runner), m_maps(m_session, runner), m_survey(m_session, runner),
      m_pictures(new PictureList(m_session, m_survey)),
      m_tabs(new SaliencyTabs(m_session, m_maps, m_survey, runner)),
      m_placeholder(new EmptyState("saliency", {}, {})), m_centre(new QStackedWidget),
      m_predictions(new PredictionsPanel), m_model(new ModelPanel(m_session)) {
    std::tie(m_browse, m_trySample) = offerToStart(*m_placeholder, sampleFor("saliency"));
    m_runScript = m_placeholder->addButton(tr("I trust it: run it"));
    layOut();
    connectControls();
    connect(&m_session, &SaliencySession::changed, this, &SaliencyPage::refresh);
    connect(&m_session, &SaliencySession::changed, this, &SaliencyPage::finishIfRestored);
    keepChoice(
        this, "current-map",
        [this] { return m_maps.currentIndex() == 0 ? Json() : Json(m_maps.currentIndex()); },
        [this](const Json& index) {
            m_maps.setCurrent(std::min(index.get<std::size_t>(), m_maps.all().size() - 1));
        });
    connect(&m_session, &SaliencySession::failed, this, &SaliencyPage::showFailure);
    connect(&m_survey, &FolderSurvey::failed, this, &SaliencyPage::showFailureOfSurvey);
    connect(&m_maps, &SaliencyMaps::changed, this, &SaliencyPage::refresh);
    connect(&m_maps, &SaliencyMaps::failed, this, [this](const Error& error) {
        if (m_maps.all().size() == 1 ||
            error.kind() == Error::Kind::EngineStopped) { // among several, each pane has its own
            Page::showFailure(error);
        }
    });
    refresh();
}

void SaliencyPage::layOut() {
    m_centre->addWidget(m_placeholder);
    m_centre->addWidget(m_tabs);

    QScrollArea* scroller = scrolling(framed(
        column({m_predictions, new LikenessPanel(m_session), m_model, Stretch{}}, 18, {6, 14, 6, 14})));
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_details = framed(column({scroller}), "panel");
    m_details->setMinimumWidth(270);

    setTopBar(m_tabs->bar());
    setContent(
        makeSplitter("saliency", Qt::Horizontal, {m_pictures, m_centre, m_details}, {140, 750, 300}, 1));
}

void SaliencyPage::connectControls() {
    connect(m_runScript, &QPushButton::clicked, this, [this] {
        ChosenModel trusted = m_session.wantedModel();
        trusted.options.mayRunScript = true;
        m_asksForTrust = false;
        m_session.loadModel(trusted);
    });
    connect(m_tabs, &SaliencyTabs::pointedAt, this, &Page::pointedAt);
    connect(m_tabs, &SaliencyTabs::changed, this, &SaliencyPage::refresh);
    connect(m_tabs, &SaliencyTabs::failed, this, &SaliencyPage::showFailure);
    connect(m_tabs, &SaliencyTabs::optionsChosen, this, &SaliencyPage::chooseOptions);
    connect(m_model, &ModelPanel::editing, &errors(), &QWidget::hide);
    connect(m_model, &ModelPanel::moduleRequested, this, [this] {
        ChosenModel model = m_session.chosenModel();
        model.options.overrides.erase("wrapper");
        if (const auto options = askForModule(this, model.source, model.options)) {
            errors().hide();
            m_session.loadModel({model.source, *options});
        }
    });
    connect(m_predictions, &PredictionsPanel::classChosen, this, [this](const std::string& name) {
        SaliencyOptions options = m_maps.current().options;
        options.target = name;
        options.box.reset();
        chooseOptions(options);
    });
    connect(m_predictions, &PredictionsPanel::boxChosen, this, [this](std::int64_t box) {
        SaliencyOptions options = m_maps.current().options;
        options.box = box;
        options.target.clear();
        chooseOptions(options);
    });
    connect(m_predictions, &PredictionsPanel::regionTyped, this, [this](const QString& typed) {
        try {
            SaliencyOptions options = m_maps.current().options;
            options.region = typed.isEmpty() ? std::nullopt : std::optional(parseRegion(typed.toStdString()));
            chooseOptions(options);
        } catch (const Error& error) {
            errors().showError(error);
        }
    });
    connect(m_pictures, &PictureList::used, &errors(), &QWidget::hide);
}

void SaliencyPage::chooseOptions(const SaliencyOptions& options) {
    try {
        checkOptions(*m_session.model(), options); // a mistyped class leaves the map as it is
        errors().hide();
        m_maps.setOptions(options);
    } catch (const Error& error) {
        errors().showError(error);
    }
}

void SaliencyPage::open(const FileSet& files) {
    errors().hide();
    const bool isSecond = m_tabs->current() == SaliencyTabs::TwoModels && m_tabs->isVisible() &&
                          files.checkpoints.size() == 1 && files.pictures.isEmpty() && !files.isCarriedOver;
    if (isSecond) {
        return m_survey.setSecondModel(files.checkpoints.front());
    }
    if (!files.checkpoints.isEmpty()) {
        m_survey.setSecondModel({});
        openModel(files.checkpoints.front());
    }
    if (!files.pictures.isEmpty()) {
        m_tabs->setCurrent(m_tabs->showsFolder() ? SaliencyTabs::Maps : m_tabs->current());
        m_session.addPictures(files.pictures);
    }
    if (files.checkpoints.size() > 1) {
        m_survey.setSecondModel(files.checkpoints[1]);
        m_tabs->setCurrent(SaliencyTabs::TwoModels);
    }
    if (files.checkpoints.size() > 2) {
        errors().showError(Error("this is a third checkpoint, not a picture",
                                 "Two models are compared at a time.", files.checkpoints[2].toStdString()));
    }
}

void SaliencyPage::openModel(const QString& source) {
    ModelOptions options{m_session.chosenModel().options.device, recalledRecipe(source).overrides};
    m_asksForTrust = false;
    if (m_pendingFocus && m_pendingFocus->model == source &&
        m_pendingFocus->options.value_or(ModelOptions()) != ModelOptions()) {
        options = *m_pendingFocus->options;
    }
    m_triesRemembered = !options.overrides.empty();
    m_session.loadModel({source, options});
}

void SaliencyPage::follow(const Focus& focus) {
    m_pendingFocus = focus;
    if (!focus.asksForCam) { // that comes with the model and the picture, which are opened next
        followPendingFocus();
    }
}

/// Once there is a map, which tells the layers that a CAM can use.
void SaliencyPage::followPendingFocus() {
    const SaliencyMaps::Map& map = m_maps.current();
    if (!m_pendingFocus || m_session.isRunning() || !map.isComplete()) {
        return;
    }
    const Focus wanted = *std::exchange(m_pendingFocus, std::nullopt);
    if (map.result->subject->modelSource() != wanted.model) {
        return;
    }
    m_shared = {wanted.model, map.options.layer, {}, m_session.chosenModel().options};
    const Explanation& explanation = map.result->explanation;
    SaliencyOptions options = map.options;
    options.layer = wanted.layer;
    if (wanted.asksForCam) {
        options.method = "grad-cam";
        m_tabs->setCurrent(SaliencyTabs::Maps);
        return chooseOptions(options);
    }
    const auto spatial = std::ranges::find_if(explanation.spatialLayers, [&](const LayerOutput& layer) {
        return wanted.layer.empty() ? hasWeight(layer.name, wanted.tensor) : layer.name == wanted.layer;
    });
    if (explanation.method().usesLayer && spatial != explanation.spatialLayers.end()) {
        m_shared.layer = options.layer = spatial->name;
        m_maps.setOptions(options);
    }
}

void SaliencyPage::noteLoadedModel() {
    const ChosenModel& loaded = m_session.chosenModel();
    if (!m_session.model() || loaded == m_lastLoaded) {
        return;
    }
    // Another checkpoint that opens with nothing set leaves its run's recipe as it is.
    const ModelOptions& options = loaded.options;
    if (loaded.source == m_lastLoaded.source || !options.overrides.empty() || !options.python.empty()) {
        rememberRecipe(loaded);
    }
    m_lastLoaded = loaded;
    m_triesRemembered = false;
}

bool SaliencyPage::canShowTab() const {
    if (m_tabs->showsFolder() && m_session.result().request.stored &&
        m_tabs->current() != SaliencyTabs::Channels) {
        return true;
    }
    const bool hasSubject = m_session.subject() && !m_session.subject()->lacksLike();
    return m_session.model() && (hasSubject || (m_tabs->showsFolder() && m_session.pictures().size() > 1));
}

void SaliencyPage::refresh() {
    noteLoadedModel();
    const bool hasModel = m_session.model() != nullptr;
    const bool hasViews = !m_asksForTrust && canShowTab();
    const bool hasSeveral = m_session.pictures().size() > 1;
    m_details->setVisible(hasModel && !m_asksForTrust);
    m_centre->setCurrentIndex(hasViews ? 1 : 0);
    m_tabs->bar()->setVisible(
        hasViews || (!m_asksForTrust && ((hasModel && hasSeveral) || m_session.result().request.stored)));
    m_pictures->setVisible(hasSeveral && (!m_tabs->showsFolder() || !hasViews));
    refreshPredictions();
    refreshPlaceholder();
    refreshWarnings();
    emit changed();
    followPendingFocus();
    shareFocus();
}

void SaliencyPage::shareFocus() {
    const ChosenModel& model = m_session.chosenModel();
    const std::string& layer = m_maps.current().options.layer;
    const bool isNews =
        m_shared.model != model.source || m_shared.options != model.options || m_shared.layer != layer;
    if (isNews && m_session.model() && isVisible() && !m_pendingFocus) {
        m_shared = {.model = model.source, .layer = layer, .options = model.options};
        emit focused(m_shared);
    }
}

void SaliencyPage::refreshPredictions() {
    const auto& result = m_maps.current().result;
    m_predictions->setVisible(result != nullptr && m_tabs->current() < SaliencyTabs::Paint);
    const auto before = std::exchange(m_shown, result);
    if (!result || (before && before->subject == result->subject &&
                    before->explanation.target.index == result->explanation.target.index &&
                    before->explanation.found.box == result->explanation.found.box &&
                    before->options.region == result->options.region)) {
        return;
    }
    m_predictions->showPredictions(result->explanation, result->subject->model().labels,
                                   result->options.region);
    emit opened({result->subject->modelSource(), result->subject->picture()});
}

void SaliencyPage::refreshPlaceholder() {
    const bool hasModel = m_session.model() != nullptr;
    const bool hasPicture = !m_session.picture().isEmpty();
    const QString models =
        tr("A classifier, segmenter, detector or embedding: ONNX, .pt2, TorchScript, or its weights.");
    const auto& failure = m_session.result().failure;
    const bool awaitsLibTorch =
        !m_session.isRunning() && failure && failure->kind() == Error::Kind::NeedsLibTorch;
    if (awaitsLibTorch) {
        m_placeholder->setText(
            tr("%1 will run once LibTorch is downloaded").arg(shortName(m_session.wantedModel().source)),
            tr("That is needed once. Every page that runs no model works without it."));
    } else if (m_asksForTrust) {
        m_placeholder->setText(tr("Run %1?").arg(shortName(m_session.wantedModel().source)),
                               tr("It is TorchScript, which is a program: running it runs its author's code. "
                                  "The Checkpoint page shows its tensors without that."));
    } else if (m_session.isRunning()) {
        m_placeholder->setText(
            m_session.isLoading() ? tr("Loading the model…") : tr("Looking at the picture…"), {});
    } else if (!hasModel && failure && asksForPython(*failure)) {
        m_placeholder->setText(
            tr("%1 will run once your Python has built it").arg(shortName(m_session.wantedModel().source)),
            tr("Or open an export of it: ONNX, .pt2 or TorchScript."));
    } else if (!hasModel) {
        m_placeholder->setText(hasPicture ? tr("Now drop a model") : tr("Drop a model and a photo here"),
                               models);
    } else if (!hasPicture) {
        m_placeholder->setText(tr("Now drop a photo"),
                               tr("A picture, a folder of them, or a preprocessed input as .npy."));
    } else if (m_session.subject() && m_session.subject()->lacksLike()) {
        m_placeholder->setText(
            tr("Now drop a second photo"),
            tr("The model gives an embedding, so its map shows why two pictures are alike."));
    } else {
        m_placeholder->setText(tr("No map for this picture"),
                               tr("Drop another picture, or press F5 to try again."));
    }
    m_browse->setVisible(!m_session.isRunning() && !awaitsLibTorch);
    m_trySample->setVisible(!m_session.isRunning() && !hasModel && !m_asksForTrust && !awaitsLibTorch);
    m_runScript->setVisible(m_asksForTrust);
}

void SaliencyPage::refreshWarnings() {
    std::vector<std::string> all;
    if (m_session.model()) {
        append(all, m_session.model()->warnings);
    }
    if (const auto& stored = m_session.result().request.stored; stored && !stored->gaps.empty()) {
        all.push_back(fmt::format("These results are not whole: {}.", fmt::join(stored->gaps, "; ")));
    }
    if (m_shown && !m_tabs->showsFolder()) {
        append(all, m_shown->subject->prepared.warnings());
        append(all, m_shown->explanation.warnings);
    }
    warnOf(all);
}

void SaliencyPage::showFailure(const Error& error) {
    if (error.kind() == Error::Kind::NeedsTrust) {
        m_asksForTrust = true;
        return refresh();
    }
    const bool mayBeRecipe = error.kind() == Error::Kind::Other || error.kind() == Error::Kind::NeedsOption;
    if (m_session.result().refusedModel && mayBeRecipe && std::exchange(m_triesRemembered, false)) {
        ChosenModel plain = m_session.wantedModel();
        plain.options.overrides.clear();
        return m_session.loadModel(plain);
    }
    if (asksForPython(error)) {
        showRequestForPython(error);
    } else {
        Page::showFailure(error);
    }
    if (m_session.result().refusedModel) {
        offerWaysToLoad(error);
    }
}

void SaliencyPage::showFailureOfSurvey(const Error& error) {
    if (error.kind() != Error::Kind::NeedsTrust) {
        return Page::showFailure(error);
    }
    errors().showError(error.reworded(error.cause(), "Running it runs its author's code."));
    errors().offer(tr("I trust it: run it"), [this] {
        errors().hide();
        m_survey.setSecondModel(QString(m_survey.secondSource()), /*mayRunScript=*/true);
    });
}

void SaliencyPage::offerWaysToLoad(const Error& error) {
    ChosenModel wanted = m_session.wantedModel();
    const auto loadWith = [this, source = wanted.source](const std::optional<ModelOptions>& options) {
        if (options) {
            errors().hide();
            m_session.loadModel({source, *options});
        }
    };
    // The form of assumptions needs a loaded model, so one that cannot load without one is offered this.
    if (error.option() == "--assume") {
        errors().offer(tr("Assume…"), [=, this] {
            const QString typed = QInputDialog::getText(this, tr("Load with an assumption"), "NAME=VALUE");
            ModelOptions options = wanted.options;
            options.overrides[typed.section('=', 0, 0).trimmed().toStdString()] =
                typed.section('=', 1).toStdString();
            loadWith(typed.contains('=') ? std::optional(options) : std::nullopt);
        });
    }
    const bool hasFailed = error.kind() == Error::Kind::PythonFailed || !wanted.options.python.empty();
    const bool isByConfig =
        error.kind() == Error::Kind::NeedsPython || (hasFailed && wanted.options.module.empty());
    if (!hasFailed) {
        const ModelOptions earlier = recalledRecipe(wanted.source);
        wanted.options.module = isByConfig ? "" : earlier.module;
        wanted.options.python = earlier.python;
    }
    if (isByConfig) {
        errors().offer(tr("Build it with your Python…"),
                       [=, this] { loadWith(askForPython(this, wanted.options)); });
    } else if (hasFailed || error.kind() == Error::Kind::UnknownArchitecture) {
        errors().offer(tr("Choose the Python file that defines it…"),
                       [=, this] { loadWith(askForModule(this, wanted.source, wanted.options)); });
    }
}

FileSet SaliencyPage::files() const {
    FileSet open{
        {(m_session.isLoading() || m_asksForTrust ? m_session.wantedModel() : m_session.chosenModel())
             .source},
        {m_session.picture()}};
    open.checkpoints.removeAll(QString());
    open.pictures.removeAll(QString());
    return open;
}

void SaliencyPage::reload() {
    loadAgain(m_session.model() ? m_session.chosenModel() : m_session.wantedModel());
}

void SaliencyPage::retry() {
    loadAgain(m_session.wantedModel());
}

void SaliencyPage::loadAgain(ChosenModel model) {
    errors().hide();
    m_asksForTrust = false;
    model.options.mayRunScript = false; // the file may be another by now
    m_session.loadModel(model);
}

void SaliencyPage::focusSearch() {
    if (auto* layers = m_tabs->findChild<FilterBox*>(); layers->isVisible()) {
        return layers->focusAll();
    }
    if (m_tabs->current() >= SaliencyTabs::Paint) {
        m_tabs->setCurrent(SaliencyTabs::Maps);
    }
    m_predictions->focusSearch();
}

std::vector<Export> SaliencyPage::exports() const {
    std::vector<Export> all = m_centre->currentIndex() == 1 ? m_tabs->exports() : std::vector<Export>();
    if (m_maps.current().isComplete() && !m_tabs->showsFolder()) {
        append(all, saliencyExports(m_shown, m_tabs->overlay().overlayStyle()));
    }
    return all;
}

std::vector<Path> SaliencyPage::inputs() const {
    std::vector<Path> paths = m_session.model() ? m_session.model()->files : std::vector<Path>();
    append(paths, pathsOf(m_session.pictures()));
    append(paths, pathsOf(m_session.request().sources));
    if (const auto& second = m_survey.secondLoaded().model) {
        append(paths, second->files);
    }
    return paths;
}

CommandLine SaliencyPage::commandLine() const {
    if (!m_shown) {
        return {};
    }
    SaliencyRequest request = requestOf(*m_shown, m_tabs->overlay().overlayStyle());
    m_tabs->view().amend(request);
    return commandLineOf(kSaliency, request);
}

void SaliencyPage::saveState(QSettings& settings) const {
    settings.setValue("colours", shown(m_tabs->overlay().overlayStyle().colours->name()));
    settings.setValue("opacity", m_tabs->overlay().overlayStyle().opacity);
}

void SaliencyPage::restoreState(const QSettings& settings) {
    m_tabs->overlay().setOverlayStyle(settings.value("colours").toString(),
                                      settings.value("opacity", OverlayStyle::kUsualOpacity).toDouble());
}

/// A model alone is for the pictures that are open, and pictures alone are for the model.
bool SaliencyPage::wouldReplace(const FileSet& files) const {
    return !files.checkpoints.isEmpty() && !files.pictures.isEmpty() && m_session.model() &&
           !m_session.pictures().isEmpty() && files.checkpoints.front() != m_session.chosenModel().source;
}

QStringList SaliencyPage::namedFiles() const {
    return files().checkpoints + m_session.request().sources;
}

Document SaliencyPage::describe() const {
    const SubjectRequest& open = m_session.request();
    const ChosenModel& model =
        m_session.model() && !m_session.isLoading() ? m_session.chosenModel() : m_session.wantedModel();
    SaliencyDocument stored{{.model = model.source.toStdString(),
                             .modelOptions = model.options,
                             .images = stdStrings(open.sources),
                             .like = open.like.toStdString(),
                             .stretch = open.stretch,
                             .options = {.method = m_survey.method()},
                             .against = m_survey.secondSource().toStdString(),
                             .style = m_tabs->overlay().overlayStyle()},
                            open.pictures.size() > 1 ? open.picture.toStdString() : ""};
    std::ranges::transform(m_maps.all(), std::back_inserter(stored.maps), &SaliencyMaps::Map::options);
    return documentOf(stored);
}

void SaliencyPage::resume(const Document& document, const ModelOptions& agreed) {
    m_resumed = saliencyDocumentIn(document);
    SaliencyRequest& request = m_resumed->request;
    request.modelOptions.module = agreed.module;
    request.modelOptions.python = agreed.python;
    m_asksForTrust = false;
    m_tabs->overlay().setOverlayStyle(shown(request.style.colours->name()), request.style.opacity);
    m_survey.setMethod(request.options.method);
    m_session.startOver(request, QString::fromStdString(m_resumed->picture));
}

/// The maps come last, as a new subject clears their targets and layers.
void SaliencyPage::finishIfRestored() {
    if (!m_resumed || !m_session.isSettled() || m_session.result().refusedModel) {
        return;
    }
    const SaliencyDocument stored = *std::exchange(m_resumed, std::nullopt);
    m_maps.setAll(stored.maps);
    if (!stored.request.against.empty()) {
        m_survey.setSecondModel(QString::fromStdString(stored.request.against));
    }
    finishRestoring();
}

} // namespace loupe
