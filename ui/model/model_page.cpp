#include "ui/model/model_page.h"

#include "core/jobs/model/model_figure.h"
#include "core/jobs/workspace/stored_options.h"
#include "core/network/weights_outline.h"
#include "ui/model/difference_list.h"
#include "ui/model/graph_controls.h"
#include "ui/model/graph_view.h"
#include "ui/model/input_panel.h"
#include "ui/model/layer_table.h"
#include "ui/model/model_outputs.h"
#include "ui/model/part_details.h"
#include "ui/shell/samples.h"
#include "ui/tensor/tensor_pane.h"
#include "ui/widgets/assumptions_form.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/python_dialog.h"
#include "ui/widgets/theme.h"

#include <QFileDialog>
#include <QPushButton>
#include <QSplitter>

namespace loupe {
namespace {

bool hasSameParts(const Network& first, const Network& second) {
    return std::ranges::equal(first.parts, second.parts, [](const Part& a, const Part& b) {
        return a.name == b.name && a.end == b.end;
    });
}

std::vector<std::string> tensorOrderOf(const ModelResult& result) {
    const Checkpoint& checkpoint = *result.model->checkpoint;
    const std::vector<int> tensors = tensorsOfWeights(result.network->outline, checkpoint);
    std::vector<std::string> names;
    for (const int weight : result.network->weightsIn(Network::kRoot)) {
        if (tensors[weight] >= 0) {
            names.push_back(checkpoint.tensors[tensors[weight]].name);
        }
    }
    return names;
}

QString summaryOf(const ModelResult& result) {
    const Counts& counts = result.network->counts();
    const std::string macs = result.network->hasGraph()
                                 ? fmt::format(", {} multiply-adds{}", shortMacs(counts),
                                               result.network->batch > 1 ? " for each input" : "")
                                 : "";
    return shown(
        fmt::format("{}: {}{}", result.model->title, formatCount(counts.parameters, "parameter"), macs));
}

} // namespace

ModelPage::ModelPage(JobRunner& runner)
    : m_session(runner,
                [](const ModelRequest& request, const ModelResult& earlier, const Progress& progress,
                   const auto& showPartial) {
                    return request.model.empty() ? ModelResult{request}
                                                 : run(request, earlier, progress, showPartial);
                }),
      m_view(new GraphView), m_controls(new GraphControls(*m_view)), m_verdict(makeParagraph({}, "")),
      m_showMark(new QPushButton(tr("Show it"))), m_summary(makeParagraph({}, "strong")),
      m_table(new LayerTable), m_details(new PartDetails(runner)), m_differences(new DifferenceList),
      m_input(new InputPanel),
      m_tabs(makeTabBar(tr("Panels"), {tr("Layers"), tr("Details"), tr("Differences"), tr("Input")})),
      m_empty(new EmptyState("model", {}, {})), m_states(new QStackedWidget),
      m_compare(makeCommand("compare", {}, [this] { toggleComparison(); })),
      m_swap(makeCommand("convert", tr("Swap"), [this] {
          change([](ModelRequest& request) { std::swap(request.model, request.against); });
      })) {
    offerToStart(*m_empty, {.page = "model", .files = "shapes shapes.png"});
    m_swap->setToolTip(tr("Draw the other model"));
    m_states->addWidget(m_empty);
    m_states->addWidget(makeContent());
    setContent(m_states);
    connectParts();
    keepChoice(
        this, "layer",
        [this] {
            return m_view->selected() < 0 ? Json() : Json(m_shown.network->parts[m_view->selected()].name);
        },
        [this](const Json& name) { choosePart(m_shown.network->partOfLayer(name.get<std::string>())); });
    keepChoice(m_tabs, "panel");
    connect(&m_session, &SessionSignals::started, this, &ModelPage::refresh);
    connect(&m_session, &SessionSignals::changed, this, &ModelPage::refresh);
    connect(&m_session, &SessionSignals::failed, this, &ModelPage::showFailure);
    refresh();
}

QWidget* ModelPage::makeContent() {
    m_verdict->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_verdictBar = framed(row({Grow{m_verdict}, m_showMark}, 8, {14, 6, 8, 6}), "top");
    auto* panels = new QStackedWidget;
    panels->addWidget(framed(
        column({row({m_summary}, 0, {14, 10, 12, 4}), Grow{framed(column({m_table}, 0, {8, 0, 8, 0}))}}, 0)));
    panels->addWidget(scrolling(m_details)); // for a low window
    panels->addWidget(m_differences);
    panels->addWidget(m_input);
    connect(m_tabs, &QTabBar::currentChanged, panels, &QStackedWidget::setCurrentIndex);
    QWidget* drawing = framed(column({m_controls, m_verdictBar, Grow{m_view}}, 0));
    QWidget* side =
        framed(column({framed(row({m_tabs, Stretch{}}, 0, {6, 0, 6, 0}), "top"), Grow{panels}}, 0), "panel");
    return makeSplitter("model", Qt::Horizontal, {drawing, side}, {730, 464}, 0);
}

void ModelPage::connectParts() {
    const auto choose = [this](int part) { choosePart(part); };
    connect(m_view, &GraphView::partChosen, this, [this](int part, bool isClicked) {
        showPartBeside(part);
        if (isClicked && part >= 0 && !m_shown.network->parts[part].isGroup()) {
            m_tabs->setCurrentIndex(Details);
        }
    });
    connect(m_view, &GraphView::pointedAt, this, &Page::pointedAt);
    connect(m_controls, &GraphControls::partFound, this, choose);
    connect(m_controls, &GraphControls::tintChosen, this,
            [this](Tint tint) { change([=](ModelRequest& request) { request.tint = tint; }); });
    connect(m_table, &LayerTable::partChosen, this, choose);
    connect(m_table, &LayerTable::partOpened, this, [this] { m_tabs->setCurrentIndex(Details); });
    connect(m_differences, &DifferenceList::partChosen, this, choose);
    connect(m_showMark, &QPushButton::clicked, this,
            [this] { choosePart(m_view->scene().marks.front().part); });
    connect(m_details, &PartDetails::failed, this, &ModelPage::showFailure);
    connect(m_details, &PartDetails::tensorChosen, this, [this] { emit focused(focus()); });
    connect(m_details, &PartDetails::camRequested, this, [this] {
        Focus wanted = focus();
        wanted.asksForCam = true;
        emit focused(wanted);
        emit openRequested(QStringList(wanted.model) + files().pictures, "saliency");
    });
    connect(&m_details->pane().views(), &TensorViews::pointedAt, this, &Page::pointedAt);
    connect(&m_details->pane(), &TensorPane::changed, this, &Page::changed);
    connect(m_input, &InputPanel::overridden, this, &ModelPage::assume);
    connect(m_input, &InputPanel::inputRemoved, this, [this] {
        change([](ModelRequest& request) {
            request.input.clear();
            request.tint.reset();
        });
    });
}

bool ModelPage::accepts(const FileSet& files) const {
    const auto inputs = files.pictures.size() + files.texts.size();
    if (inputs > 1 || files.countOf(files.pictures, &FileFacts::isFolder) > 0) {
        return false;
    }
    if (files.checkpoints.isEmpty()) {
        return isVisible() && m_shown.model && (files.texts.isEmpty() || m_shown.model->isText());
    }
    // One model with a picture is for Saliency, unless they are dropped here.
    return files.checkpoints.size() == 2 || (files.checkpoints.size() == 1 && (inputs == 0 || isVisible()));
}

void ModelPage::open(const FileSet& files) {
    const QStringList inputs = files.pictures + files.texts;
    if (files.checkpoints.size() > 2 || inputs.size() > 1 ||
        (files.checkpoints.isEmpty() && m_session.request().model.empty())) {
        return errors().showError(
            Error("this page takes one or two models, and one input for them", "Drop a model first."));
    }
    if (!files.checkpoints.isEmpty()) {
        m_session.forgetFiles();
    }
    change([&](ModelRequest& request) {
        if (!files.checkpoints.isEmpty()) {
            const bool isFocused = m_pendingFocus && m_pendingFocus->model == files.checkpoints.front();
            request = {.model = files.checkpoints.front().toStdString(),
                       .against = files.checkpoints.value(1).toStdString(),
                       .modelOptions =
                           isFocused ? m_pendingFocus->options.value_or(ModelOptions()) : ModelOptions()};
        }
        if (!inputs.isEmpty()) {
            request.input = inputs.front().toStdString();
            request.inputShape.clear();
            request.tint = request.tint >= Tint::Activations ? request.tint : std::nullopt;
        }
    });
}

FileSet ModelPage::files() const {
    const ModelRequest& request = m_session.request();
    FileSet open{qtStrings({request.model, request.against}), qtStrings({request.input})};
    open.checkpoints.removeAll(QString());
    open.pictures.removeAll(QString());
    return open;
}

void ModelPage::change(const std::function<void(ModelRequest&)>& edit) {
    errors().hide();
    m_session.change(edit);
}

void ModelPage::reload() {
    m_session.forgetFiles();
    if (m_shown.model) { // the file may be another by now
        change([](ModelRequest& request) { request.modelOptions.mayRunScript = false; });
    } else {
        retry();
    }
}

void ModelPage::retry() {
    errors().hide();
    m_session.forgetFiles();
    m_session.retry();
}

void ModelPage::focusSearch() {
    m_controls->focusSearch();
}

void ModelPage::assume(const std::string& name, const std::string& value) {
    try {
        const Shape shape = name == "input-shape" && !value.empty() ? parseInputShape(value) : Shape();
        change([&](ModelRequest& request) {
            if (name == "input-shape") {
                request.inputShape = shape;
            } else {
                setOverride(request.modelOptions.overrides, name, value);
            }
        });
    } catch (const Error& error) {
        errors().showError(error);
    }
}

void ModelPage::toggleComparison() {
    QString other;
    if (!m_shown.other) {
        other = QFileDialog::getOpenFileName(this, tr("Compare with"),
                                             QString::fromStdString(m_shown.model->path.parent_path()));
    }
    if (m_shown.other || !other.isEmpty()) {
        change([&](ModelRequest& request) {
            request.against = other.toStdString();
            request.tint.reset();
        });
    }
}

void ModelPage::refresh() {
    const ModelResult& result = m_session.result();
    if (m_session.isRunning()) {
        m_empty->setText(tr("Opening the model…"), {});
    } else {
        m_empty->setText(tr("Drop a model here, or two to compare"),
                         tr("ONNX, .pt2, TorchScript, or its weights. Add a picture to see its values."));
    }
    m_compare->setVisible(result.network != nullptr);
    m_compare->setText(result.other ? tr("Stop comparing") : tr("Compare…"));
    m_swap->setVisible(result.other != nullptr);
    m_states->setCurrentIndex(result.network ? 1 : 0);
    const bool isNews = result.network != m_shown.network || result.evidence != m_shown.evidence ||
                        result.tint() != m_shown.tint() || result.model != m_shown.model ||
                        result.other != m_shown.other || result.feed != m_shown.feed;
    if (result.network && isNews) {
        showNetwork();
    }
    if (result.network && !m_session.isRunning()) {
        m_input->showResult(result);
        finishRestoring();
        announce(files().all());
    }
    emit changed();
}

void ModelPage::showNetwork() {
    const ModelResult before = std::exchange(m_shown, m_session.result());
    const bool keepsPlace = before.network && before.request.model == m_shown.request.model &&
                            hasSameParts(*before.network, *m_shown.network);
    const Folding folding = keepsPlace ? m_view->folding() : foldingFor(m_shown);
    m_view->showScene(sceneOf(m_shown, folding), folding, keepsPlace);
    m_table->showScene(m_view->scene(), folding, keepsPlace);
    m_controls->showResult(m_shown, m_shown.network != before.network);
    m_summary->setText(summaryOf(m_shown));
    m_tabs->setTabVisible(Differences, m_shown.evidence.pairing != nullptr);
    if (m_shown.evidence.pairing != before.evidence.pairing) {
        m_differences->showPairing(m_shown);
    }
    if (m_shown.evidence.pairing != before.evidence.pairing || !keepsPlace) {
        m_tabs->setCurrentIndex(m_shown.evidence.pairing ? Differences : Layers);
    }
    if (m_shown.network != before.network) {
        m_tensorOrder = m_shown.network->hasGraph()
                            ? std::make_shared<const std::vector<std::string>>(tensorOrderOf(m_shown))
                            : nullptr;
    }
    refreshVerdict();
    refreshWarnings();
    const std::vector<Mark>& marks = m_view->scene().marks;
    const bool hasRun = m_shown.evidence.values != before.evidence.values ||
                        m_shown.evidence.pairing != before.evidence.pairing;
    if (hasRun && !marks.empty()) {
        choosePart(marks.front().part);
    } else {
        showPartBeside(m_view->selected(),
                       keepsPlace && m_shown.feed == before.feed ? m_details->shownWeight() : "");
    }
    if (!keepsPlace) {
        followPendingFocus();
        m_view->setFocus();
    }
}

void ModelPage::refreshVerdict() {
    const std::vector<Mark>& marks = m_view->scene().marks;
    QStringList sentences;
    const bool hasNonFinite = !marks.empty() && marks.front().kind == Mark::Kind::NonFinite;
    if (hasNonFinite) {
        sentences << shown(nonFiniteFindingOf(m_shown));
    }
    if (m_shown.evidence.pairing) {
        sentences << shown(verdictOn(m_shown));
    }
    m_verdict->setText(sentences.join(' '));
    restyle(m_verdictBar, "surface",
            hasNonFinite || (m_shown.evidence.pairing && !m_shown.agrees()) ? "error" : "top");
    m_verdictBar->setVisible(!sentences.isEmpty());
    m_showMark->setVisible(!marks.empty());
}

void ModelPage::refreshWarnings() {
    std::vector<std::string> all = m_shown.warnings();
    const std::optional<Error>& why = m_shown.model->whyNoGraph;
    if (why) {
        all.insert(all.begin(),
                   "The modules are drawn by size, without their graph. " + asSentence(why->cause()));
    }
    if (warnOf(all) && why) {
        offerWaysToGraph(warnings(), *why);
    }
}

void ModelPage::showFailure(const Error& error) {
    if (error.kind() == Error::Kind::NeedsLibTorch || error.kind() == Error::Kind::EngineStopped ||
        error.kind() == Error::Kind::Unfinished) {
        return Page::showFailure(error);
    }
    asksForPython(error) ? showRequestForPython(error) : errors().showError(error);
    offerWaysToGraph(errors(), error);
    if (m_shown.model && m_shown.model->whyNoGraph && m_shown.model->whyNoGraph->cause() == error.cause()) {
        warnings().hide(); // it says the same
    }
}

void ModelPage::offerWaysToGraph(Banner& banner, const Error& error) {
    const auto loadWith = [this](const std::optional<ModelOptions>& options) {
        if (options) {
            m_session.forgetFiles();
            change([&](ModelRequest& request) { request.modelOptions = *options; });
        }
    };
    ModelOptions options = m_session.request().modelOptions;
    using enum Error::Kind;
    if (error.kind() == NeedsLibTorch) {
        banner.offer(tr("Download"), [this] { emit libTorchRequested(); });
    } else if (error.kind() == NeedsTrust) {
        options.mayRunScript = true;
        banner.offer(tr("I trust it: run it"), [=] { loadWith(options); });
    } else if (error.kind() == NeedsPython || (error.kind() == PythonFailed && options.module.empty())) {
        banner.offer(tr("Build it with your Python…"), [=, this] { loadWith(askForPython(this, options)); });
    } else if (error.kind() == PythonFailed ||
               (error.kind() == UnknownArchitecture && !error.option().empty())) {
        banner.offer(tr("Choose the Python file that defines it…"),
                     [=, this] { loadWith(askForModule(this, files().checkpoints.value(0), options)); });
    }
}

void ModelPage::choosePart(int part, const std::string& tensor) {
    m_view->select(part);
    showPartBeside(part, tensor);
}

void ModelPage::showPartBeside(int part, const std::string& tensor) {
    m_table->select(part);
    m_details->showPart(m_shown, part, tensor);
    emit focused(focus());
}

Focus ModelPage::focus() const {
    const int part = m_view->selected();
    return {.model = QString::fromStdString(m_shown.request.model),
            .layer = part < 0 ? "" : camLayerOf(*m_shown.network, part),
            .tensor = m_details->tensorName(),
            .options = m_shown.model->options,
            .tensorOrder = m_tensorOrder};
}

void ModelPage::follow(const Focus& focus) {
    m_pendingFocus = focus;
    followPendingFocus();
}

void ModelPage::followPendingFocus() {
    if (!m_pendingFocus || !m_shown.network || m_pendingFocus->model.toStdString() != m_shown.request.model) {
        return;
    }
    const Focus wanted = *std::exchange(m_pendingFocus, std::nullopt);
    const Network& network = *m_shown.network;
    if (const int part =
            wanted.tensor.empty() ? network.partOfLayer(wanted.layer) : network.partOfWeight(wanted.tensor);
        part >= 0) {
        choosePart(part, wanted.tensor);
    }
}

std::vector<Export> ModelPage::exports() const {
    if (!m_shown.network) {
        return {};
    }
    return modelExports(m_shown, *m_view, *m_differences, m_details->pane());
}

CommandLine ModelPage::commandLine() const {
    return m_shown.network ? commandLineOf(kModel, requestOnShow(m_session.result(), *m_view))
                           : CommandLine();
}

bool ModelPage::wouldReplace(const FileSet& files) const {
    return !files.checkpoints.isEmpty() &&
           files.checkpoints.front().toStdString() != m_session.request().model;
}

Document ModelPage::describe() const {
    const bool isSettled = m_shown.network && !m_session.isRunning();
    return documentOf(kModel.bindOptions,
                      isSettled ? requestOnShow(m_session.result(), *m_view) : m_session.request());
}

void ModelPage::resume(const Document& document, const ModelOptions& agreed) {
    ModelRequest stored = requestIn(document, kModel.bindOptions);
    stored.modelOptions.module = agreed.module;
    stored.modelOptions.python = agreed.python;
    m_session.forgetFiles();
    change([&](ModelRequest& request) { request = stored; });
}

} // namespace loupe
