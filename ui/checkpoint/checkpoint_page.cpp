#include "ui/checkpoint/checkpoint_page.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/jobs/workspace/stored_options.h"
#include "core/saliency/families.h"
#include "core/tensor/derived.h"
#include "ui/checkpoint/change_grid.h"
#include "ui/checkpoint/checkpoint_exports.h"
#include "ui/checkpoint/checkpoint_lists.h"
#include "ui/checkpoint/layer_chart.h"
#include "ui/checkpoint/summary_bar.h"
#include "ui/shell/samples.h"
#include "ui/tensor/operation_dialogs.h"
#include "ui/tensor/tensor_exports.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QFileDialog>
#include <QFileInfo>
#include <QPushButton>
#include <QSplitter>

namespace loupe {
namespace {

int placeOf(const std::vector<NamedTensor>& tensors, const std::string& name) {
    const auto found = std::ranges::find(tensors, name, &NamedTensor::name);
    return found == tensors.end() ? -1 : static_cast<int>(found - tensors.begin());
}

/// Of a module's first weight, or -1.
int firstPlaceIn(const std::vector<NamedTensor>& tensors, const std::string& module) {
    const auto found = std::ranges::find_if(tensors, [&](const NamedTensor& named) {
        const std::string_view key = std::string_view(named.name).substr(containerOf(named.name).size());
        return key.starts_with(module + '.') && key.ends_with("weight");
    });
    return found == tensors.end() ? -1 : static_cast<int>(found - tensors.begin());
}

/// The first layer that makes a picture and is quick to read.
int firstTensorToShow(const OpenedCheckpoints& opened) {
    const auto found = std::ranges::find_if(opened.layers, [&](int layer) {
        const StoredTensor& tensor = *opened.a().tensors[layer].tensor;
        return std::ranges::count_if(tensor.shape, [](std::int64_t size) { return size > 1; }) > 1 &&
               tensor.elementCount() < (1 << 28);
    });
    if (found != opened.layers.end()) {
        return *found;
    }
    return opened.a().tensors.empty() ? -1 : 0;
}

struct CheckpointDocument {
    std::vector<std::string> sources;
    DiffOptions diffOptions;
};

void bindCheckpointDocument(CheckpointDocument& document, OptionTable& table) {
    table.texts("CHECKPOINTS", document.sources, "", "").required();
    table.number("--tolerance", document.diffOptions.tolerance, 0, HUGE_VAL, "");
}

} // namespace

CheckpointPage::CheckpointPage(JobRunner& runner)
    : m_session(runner), m_summary(new SummaryBar), m_lists(new CheckpointLists(m_session)),
      m_chart(new LayerChart), m_grid(new ChangeGrid), m_overview(new QStackedWidget),
      m_pane(new TensorPane(runner)), m_states(new QStackedWidget),
      m_graph(makeCommand("model", tr("Graph"),
                          [this] { emit openRequested(m_session.current()->sources.mid(0, 2), "model"); })),
      m_explain(
          makeCommand("saliency", tr("Explain"),
                      [this] { emit openRequested(m_session.current()->sources.mid(0, 1), "saliency"); })),
      m_compare(makeCommand("compare", {}, [this] { toggleComparison(); })),
      m_merge(makeCommand("add", tr("Merge…"),
                          [this] { emit exportRequested(mergeExport(m_session.current())); })),
      m_convert(makeCommand("convert", tr("Convert…"),
                            [this] { emit exportRequested(convertExport(m_session.current())); })),
      m_average(makeCommand("average", tr("Average…"),
                            [this] { emit exportRequested(averageExport(m_session.current()->sources)); })) {
    m_graph->setToolTip(tr("See the network. Two are run side by side"));
    m_explain->setToolTip(tr("See what this model looks at in a picture"));
    m_states->addWidget(makeEmptyState());
    m_states->addWidget(makeContent());
    setContent(m_states);
    connectSession();
    connectParts();
    keepChoice(
        this, "tensor", [this] { return m_tensor < 0 ? Json() : Json(m_tensorName); },
        [this](const Json& name) {
            if (const int tensor = placeOf(m_session.current()->a().tensors, name); tensor >= 0) {
                m_userHasChosen = true;
                showTensor(tensor);
            }
        });
}

QWidget* CheckpointPage::makeEmptyState() {
    auto* empty = new EmptyState("checkpoint", tr("Drop a checkpoint here, or two to compare"),
                                 tr("PyTorch, safetensors, GGUF, ONNX, Keras, TensorFlow, Flax and more, or "
                                    "a model and its adapter. Nothing in a file is run."));
    offerToStart(*empty, {.page = "checkpoint", .files = "shapes"});
    return empty;
}

QWidget* CheckpointPage::makeContent() {
    m_chart->setMinimumHeight(100);
    m_overview->addWidget(m_chart);
    m_overview->addWidget(m_grid);
    QWidget* left = framed(column({m_summary, Grow{makeSplitter("checkpoint-lists", Qt::Vertical,
                                                                {m_lists, m_overview}, {4400, 1400})}},
                                  0));
    return makeSplitter("checkpoint", Qt::Horizontal, {left, m_pane}, {6420, 5500});
}

void CheckpointPage::connectSession() {
    connect(&m_session, &CheckpointSession::started, this, &Page::changed);
    connect(&m_session, &CheckpointSession::changed, this, &Page::changed);
    connect(&m_session, &CheckpointSession::opened, this, &CheckpointPage::showOpened);
    connect(&m_session, &CheckpointSession::tensorsSurveyed, this, &CheckpointPage::refreshChart);
    connect(&m_session, &CheckpointSession::surveyEnded, this, &CheckpointPage::showSurvey);
    connect(&m_session, &CheckpointSession::comparisonEnded, this, &CheckpointPage::showComparison);
    connect(&m_session, &CheckpointSession::failed, this, &CheckpointPage::showFailure);
    connect(&m_session, &CheckpointSession::rewritten, this, &CheckpointPage::offerReload);
}

void CheckpointPage::connectParts() {
    const auto chooseTensor = [this](int tensor) {
        m_userHasChosen = true;
        showTensor(tensor);
    };
    connect(m_lists, &CheckpointLists::tensorChosen, this, chooseTensor);
    connect(m_chart, &LayerChart::tensorChosen, this, chooseTensor);
    connect(m_lists, &CheckpointLists::findingChosen, this, [this](std::size_t finding) {
        m_userHasChosen = true;
        showFinding(finding, true);
    });
    const auto chooseChange = [this](std::size_t change) {
        m_userHasChosen = true;
        showChange(change);
    };
    connect(m_lists, &CheckpointLists::changeChosen, this, chooseChange);
    connect(m_grid, &ChangeGrid::changeChosen, this, chooseChange);
    connect(m_grid, &ChangeGrid::pointedAt, this, &Page::pointedAt);
    connect(m_lists, &CheckpointLists::touched, this, [this] { m_userHasChosen = true; });
    connect(m_lists, &CheckpointLists::tabChanged, this, [this] {
        refreshChart();
        emit changed();
    });
    connect(m_chart, &LayerChart::pointedAt, this, &Page::pointedAt);
    connect(&m_pane->views(), &TensorViews::pointedAt, this, &Page::pointedAt);
    connect(m_pane, &TensorPane::changed, this, &Page::changed);
    connect(m_pane, &TensorPane::failed, this, &CheckpointPage::showFailure);
}

bool CheckpointPage::accepts(const FileSet& files) const {
    // An ONNX or .pt2 file is for the Model page, unless it is dropped here.
    const bool isForModel =
        files.checkpoints.size() <= 2 && files.countOf(files.checkpoints, &FileFacts::isGraph) > 0;
    return !files.checkpoints.isEmpty() && files.pictures.isEmpty() && (!isForModel || isVisible());
}

void CheckpointPage::open(const FileSet& files) {
    errors().hide();
    m_session.open(files.all(),
                   files.all().value(0) == m_pendingFocus.model ? m_pendingFocus.tensorOrder : nullptr);
}

void CheckpointPage::reload() {
    errors().hide();
    m_session.reload();
}

void CheckpointPage::retry() {
    m_session.forgetFiles();
    m_session.retry();
}

void CheckpointPage::focusSearch() {
    m_lists->focusSearch();
}

void CheckpointPage::toggleComparison() {
    QStringList sources = m_session.current()->sources.mid(0, 1);
    if (!m_session.current()->b) {
        sources << QFileDialog::getOpenFileName(this, tr("Compare with"), QFileInfo(sources.front()).path());
    }
    if (!sources.back().isEmpty()) {
        open({.checkpoints = sources});
    }
}

void CheckpointPage::showOpened(bool again) {
    const OpenedCheckpoints& read = *m_session.current();
    m_summary->showSummary(read);
    for (QAction* command : commands()) {
        command->setVisible(command != m_explain || mayBeClassifier(read.a()));
    }
    m_merge->setVisible(read.isWithAdapter);
    m_average->setVisible(!read.isWithAdapter && read.adapter.isEmpty());
    m_compare->setText(read.b ? tr("Stop comparing") : tr("Compare…"));
    m_states->setCurrentIndex(1);
    warnOf({});
    refreshWarnings();
    refreshChart();
    const int kept = again ? placeOf(read.a().tensors, m_tensorName) : -1;
    m_userHasChosen = m_userHasChosen && kept >= 0;
    showTensor(kept >= 0 ? kept : firstTensorToShow(read));
    followPendingFocus();
    if (!read.b) {
        finishRestoring();
    }
    emit opened(read.sources);
}

void CheckpointPage::showSurvey() {
    nameRows();
    refreshWarnings();
    if (m_tensor >= 0) {
        m_pane->showFindings(m_session.surveys()[m_tensor].findings);
    }
    const std::vector<Finding>& findings = m_session.findings();
    if (!m_userHasChosen && !m_session.current()->b && !findings.empty() && findings.front().isError) {
        m_lists->setTab(CheckpointLists::Findings);
        m_lists->markRecord(CheckpointLists::Findings, 0);
        showFinding(0, false);
    }
}

void CheckpointPage::showComparison() {
    refreshWarnings();
    refreshChart();
    if (!m_userHasChosen && m_session.diff() && !m_session.diff()->isEqual()) {
        m_lists->markRecord(CheckpointLists::Changes, 0);
        showChange(0);
    } else if (m_session.diff()) {
        showTensor(m_tensor); // now with its partner
    }
    finishRestoring();
}

void CheckpointPage::refreshChart() {
    if (m_session.current()) {
        const bool hasGrid = m_grid->showDiff(m_session.diff()) && m_lists->tab() == CheckpointLists::Changes;
        m_overview->setCurrentIndex(hasGrid ? 1 : 0);
        m_overview->setMinimumHeight(hasGrid ? 200 : 100);
        if (m_lists->tab() == CheckpointLists::Changes) {
            m_chart->showChanges(m_session);
        } else {
            m_chart->showScales(m_session);
        }
    }
}

void CheckpointPage::refreshWarnings() {
    std::vector<std::string> all = m_session.current()->warnings;
    if (const auto unread = m_session.isSurveyComplete()
                                ? unreadWarning(m_session.current()->a(), m_session.surveys())
                                : std::nullopt) {
        all.push_back(*unread);
    }
    if (m_session.diff()) {
        append(all, m_session.diff()->warnings);
    }
    warnOf(all);
}

void CheckpointPage::showTensor(int tensor, std::optional<TensorPane::Side> side,
                                const std::optional<Shape>& index, bool zoom) {
    m_tensor = tensor;
    m_lists->markTensor(tensor);
    m_chart->mark(tensor);
    m_grid->mark(-1);
    nameRows();
    if (tensor < 0) {
        return m_pane->showMessage(m_session.current()->a().tensors.empty() ? tr("This file holds no tensors")
                                                                            : tr("Choose a tensor"),
                                   {});
    }
    const NamedTensor& named = m_session.current()->a().tensors[tensor];
    TensorPane::Subject subject{m_tensorName = named.name, named.tensor};
    if (const auto& diff = m_session.diff()) {
        const auto place = static_cast<std::size_t>(tensor);
        if (m_change >= diff->changes.size() || diff->changes[m_change].place != place) {
            m_change = std::ranges::find(diff->changes, place, &Change::place) - diff->changes.begin();
        }
        const Change& change = diff->changes.at(m_change);
        subject = {change.a.name, change.a.tensor, change.b.tensor};
        if (change.sharedRows > 0) {
            subject.difference = differenceOf(change.pair().a, change.pair().b);
        }
        m_lists->markRecord(CheckpointLists::Changes, m_change);
        m_grid->mark(static_cast<std::int64_t>(m_change));
    }
    m_pane->showSubject(subject, side, index, zoom);
    m_pane->showFindings(m_session.surveys()[tensor].findings);
    if (m_userHasChosen && isVisible()) {
        emit focused({.model = m_session.current()->sources.front(), .tensor = m_tensorName});
    }
}

void CheckpointPage::nameRows() {
    const auto& tokens = m_session.result().tokens;
    const NamedTensor* named = m_tensor < 0 ? nullptr : &m_session.current()->a().tensors.at(m_tensor);
    m_pane->views().nameRows(named != nullptr && tokens && namesRowsOf(*tokens, *named) ? tokens : nullptr);
}

void CheckpointPage::follow(const Focus& focus) {
    m_pendingFocus = focus;
    const QStringList& sources = m_session.request().sources;
    if (focus.tensorOrder && sources.value(0) == focus.model && !m_session.hasOrder(*focus.tensorOrder)) {
        m_session.open(QStringList(sources), focus.tensorOrder);
    } else {
        followPendingFocus();
    }
}

void CheckpointPage::followPendingFocus() {
    if (m_session.current() && m_session.current()->sources.front() == m_pendingFocus.model) {
        const std::string name = std::exchange(m_pendingFocus.tensor, {});
        const std::string layer = std::exchange(m_pendingFocus.layer, {});
        const std::vector<NamedTensor>& tensors = m_session.current()->a().tensors;
        if (const int tensor = name.empty() ? firstPlaceIn(tensors, layer) : placeOf(tensors, name);
            tensor >= 0) {
            showTensor(tensor);
            m_userHasChosen = true;
        }
    }
}

void CheckpointPage::showFinding(std::size_t finding, bool zoom) {
    const Finding& chosen = m_session.findings()[finding];
    const bool isAboutValues = chosen.file.empty() && chosen.id != "unsafe-pickle" && chosen.id != "checksum";
    const int tensor = isAboutValues ? placeOf(m_session.current()->a().tensors, chosen.tensor) : -1;
    if (tensor < 0) {
        showTensor(-1);
        if (chosen.id == "unsafe-pickle") {
            return m_pane->showMessage(tr("Do not load %1 in Python")
                                           .arg(chosen.file.empty() ? tr("this file") : shown(chosen.file)),
                                       shown(chosen.message));
        }
        const bool hasValues = !chosen.file.empty() && chosen.index;
        return m_pane->showMessage(
            chosen.subject().empty() ? tr("This file is damaged") : shown(chosen.subject()),
            shown(chosen.message) +
                (hasValues ? tr(" Open %1 to see its values.").arg(shown(chosen.file)) : QString()));
    }
    showTensor(tensor, TensorPane::A, chosen.index, zoom);
}

void CheckpointPage::showChange(std::size_t change) {
    const Change& chosen = m_session.diff()->changes[m_change = change];
    if (chosen.a.tensor) {
        const std::int64_t largestAt = chosen.distance.largestAt;
        return showTensor(static_cast<int>(chosen.place), TensorPane::Difference,
                          largestAt < 0 ? std::nullopt
                                        : std::optional(indexAt(largestAt, chosen.a.tensor->shape)));
    }
    showTensor(-1);
    m_pane->showSubject({chosen.b.name, nullptr, chosen.b.tensor});
    m_pane->showFindings({});
}

std::vector<Export> CheckpointPage::exports() const {
    if (!m_session.current()) {
        return {};
    }
    const QString list = QStringList{"tensors", "findings", "changes", "settings"}.at(m_lists->tab());
    const QString stem = exportStem(*m_session.current());
    std::vector<Export> all = tensorExports(*m_pane);
    all.push_back(textExport(tr("Table of %1 (CSV)").arg(list), QString("%1-%2.csv").arg(stem, list),
                             [lists = m_lists] { return lists->csv(); }));
    all.push_back(m_overview->currentWidget() == m_grid
                      ? textExport(tr("Grid of the layers (PNG)"), stem + "-layers.png",
                                   [grid = m_grid] { return grid->picture(); })
                      : chartExport(tr("Chart of the layers"), stem + "-layers", *m_chart));
    all.push_back(convertExport(m_session.current()));
    all.push_back(m_session.current()->isWithAdapter ? mergeExport(m_session.current())
                                                     : averageExport(m_session.current()->sources));
    return all;
}

CommandLine CheckpointPage::commandLine() const {
    if (!m_session.current()) {
        return {};
    }
    const std::vector<std::string> sources = stdStrings(m_session.current()->sources);
    switch (m_lists->tab()) {
    case CheckpointLists::Findings:
        return commandLineOf(kInspect, {.source = sources.front(), .check = true});
    case CheckpointLists::Changes:
        return commandLineOf(kDiff, {sources.front(), sources.size() > 1 ? sources[1] : "",
                                     m_session.result().request.diffOptions,
                                     m_session.current()->adapter.toStdString()});
    case CheckpointLists::Settings:
        return commandLineOf(kInspect, {.source = sources.front(), .allSettings = true});
    default:
        return commandLineOf(
            kInspect,
            {.source = sources.front(), .filter = m_lists->namePattern().toStdString(), .stats = true});
    }
}

Document CheckpointPage::describe() const {
    return documentOf(bindCheckpointDocument,
                      {stdStrings(m_session.request().sources), m_session.diffOptions()});
}

void CheckpointPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    const CheckpointDocument stored = requestIn(document, bindCheckpointDocument);
    m_session.forgetFiles();
    m_session.change(
        [&](CheckpointRequest& request) { request = {qtStrings(stored.sources), stored.diffOptions}; });
}

} // namespace loupe
