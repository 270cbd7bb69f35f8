#include "ui/history/history_page.h"

#include "core/jobs/workspace/stored_options.h"
#include "ui/history/curve_pane.h"
#include "ui/history/ridge_chart.h"
#include "ui/history/run_findings.h"
#include "ui/history/run_map.h"
#include "ui/shell/samples.h"
#include "ui/tensor/operation_dialogs.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSlider>
#include <QSplitter>
#include <QStackedWidget>

namespace loupe {
namespace {

void bindRunDocument(HistoryRequest& request, OptionTable& table) {
    table.texts("RUN", request.sources, "", "").required();
}

} // namespace

HistoryPage::HistoryPage(JobRunner& runner)
    : m_session(runner), m_counting(runner, {.failed = [this](const Error& error) { showFailure(error); },
                                             .cancelled = [this] { m_counted.clear(); }}),
      m_curves{new CurvePane(tr("First curve"), "(?i)loss", 0),
               new CurvePane(tr("Second curve"), "(?i)(^|[/_-])lr($|[/_-])|learning_rate", 1)},
      m_findings(new RunFindings), m_map(new RunMap), m_ridges(new RidgeChart),
      m_tensorTitle(new ElidedLabel), m_summary(makeLabel({}, "muted")), m_stepTitle(new ElidedLabel),
      m_slider(new QSlider(Qt::Horizontal)), m_states(new QStackedWidget),
      m_inspect(
          makeCommand("checkpoint", tr("Inspect"),
                      [this] { emit openRequested(pathsAt({selectedPlaces().back()}), "checkpoint"); })),
      m_compare(makeCommand(
          "compare", tr("Compare"),
          [this] {
              std::vector<std::int64_t> places = selectedPlaces();
              if (places.size() == 1) {
                  places.push_back(places.front() == 0 ? 1 : places.front() - 1);
              }
              emit openRequested(pathsAt({std::ranges::min(places), std::ranges::max(places)}), "checkpoint");
          })),
      m_average(makeCommand("average", tr("Average…"),
                            [this] { emit exportRequested(averageExport(pathsAt(selectedPlaces()))); })) {
    m_inspect->setToolTip(tr("Open this step on the Checkpoint page"));
    m_compare->setToolTip(tr("The first and last of the selected steps, or one with the step before it"));
    m_average->setToolTip(tr("Select steps with Ctrl or Shift, or drag across the map"));
    auto* empty = new EmptyState("history", tr("Drop a training run here"),
                                 tr("The folder that Trainer, Lightning or your own loop saves to, or "
                                    "several of its checkpoints. A run that is still going is followed."));
    offerToStart(*empty, sampleFor("history"));
    m_states->addWidget(empty);
    m_states->addWidget(makeContent());
    setContent(m_states);
    connectParts();
    keepSelection();
}

QWidget* HistoryPage::makeContent() {
    m_slider->setAccessibleName(tr("Step"));
    m_slider->setToolTip(tr("The other pages follow this step"));
    m_slider->setPageStep(1);
    m_summary->setMinimumWidth(1);
    m_tensorTitle->setAccessibleName(tr("Tensor"));
    m_stepTitle->setAccessibleName(tr("Chosen step"));
    QWidget* histograms =
        framed(column({row({m_tensorTitle}, 0, {12, 12, 12, 0}), Grow{m_ridges}}, 0), "panel");
    QWidget* above = makeSplitter("history-curves", Qt::Horizontal, {m_curves[0], m_curves[1], m_findings},
                                  {4600, 3400, 4000});
    QWidget* below = makeSplitter("history-map", Qt::Horizontal, {m_map, histograms}, {8000, 4000});
    return framed(
        column({framed(row({Grow{m_stepTitle}, Grow{m_slider}, m_summary}, 16, {12, 8, 12, 8}), "top"),
                Grow{makeSplitter("history", Qt::Vertical, {above, below}, {2800, 4200})}},
               0));
}

void HistoryPage::connectParts() {
    connect(&m_session, &HistorySession::started, this, &Page::changed);
    connect(&m_session, &HistorySession::changed, this, &HistoryPage::showResult);
    connect(&m_session, &HistorySession::failed, this, &HistoryPage::showFailure);
    for (const CurvePane* pane : m_curves) {
        connect(&pane->chart(), &CurveChart::pointedAt, this, &Page::pointedAt);
        connect(&pane->chart(), &CurveChart::checkpointChosen, this,
                [this](std::int64_t place, bool adds) { chooseCheckpoints(place, place, adds); });
    }
    connect(&m_curves[0]->chart(), &CurveChart::moved, &m_curves[1]->chart(), &CurveChart::showSteps);
    connect(&m_curves[1]->chart(), &CurveChart::moved, &m_curves[0]->chart(), &CurveChart::showSteps);
    connect(m_slider, &QSlider::valueChanged, this,
            [this](int place) { chooseCheckpoints(place, place, false); });
    connect(m_findings, &RunFindings::chosen, this, &HistoryPage::showFinding);
    connect(m_map, &RunMap::pointedAt, this, &Page::pointedAt);
    connect(m_map, &RunMap::chosen, this,
            [this](const std::string& tensor, std::int64_t from, std::int64_t to, bool adds) {
                m_tensor = tensor;
                if (to >= 0) {
                    chooseCheckpoints(from < 0 ? to : from, to, adds);
                } else {
                    showChoice();
                }
            });
}

bool HistoryPage::accepts(const FileSet& files) const {
    return isVisible() && files.pictures.isEmpty() &&
           (files.checkpoints.size() >= 2 || files.countOf(files.all(), &FileFacts::isRun) > 0);
}

void HistoryPage::open(const FileSet& files) {
    errors().hide();
    m_session.open(stdStrings(files.all()));
}

void HistoryPage::reload() {
    errors().hide();
    m_counted.clear();
    m_session.reload();
}

void HistoryPage::focusSearch() {
    m_map->focusSearch();
}

void HistoryPage::showResult() {
    const RunOnShow& result = m_session.result();
    if (!result.history || result.history == m_history) {
        emit changed();
        return;
    }
    m_history = result.history;
    if (std::exchange(m_sources, result.request.sources) != result.request.sources) {
        m_tensor.clear();
        m_keepsUp = true;
        m_counted.clear();
        m_counting.abandon();
        m_ridges->showHistograms({});
    }
    const auto& checkpoints = m_history->lineup.checkpoints;
    std::erase_if(m_steps, [&](std::int64_t step) { return m_keepsUp || placeOfStep(step) < 0; });
    if (m_steps.empty() && !checkpoints.empty()) {
        m_steps = {checkpoints.back().step};
    }
    m_states->setCurrentIndex(1);
    m_summary->setText(shown(summaryOf(*m_history)));
    for (CurvePane* pane : m_curves) {
        pane->showHistory(m_history);
    }
    m_findings->showHistory(*m_history, result.isComplete);
    m_map->showHistory(m_history, result.isComplete);
    if (result.isComplete) {
        errors().hide();
        warnOf(m_history->warnings);
        announce(qtStrings(m_sources));
        if (std::ranges::count(m_history->tensors, m_tensor, &TensorCourse::name) == 0) {
            m_tensor = m_map->firstTensor();
            if (m_keepsUp && !m_history->findings.empty() && m_history->findings.front().isError) {
                showFinding(m_history->findings.front());
            }
        }
    }
    showChoice();
    if (result.isComplete) {
        finishRestoring();
    }
}

void HistoryPage::showFinding(const RunFinding& finding) {
    if (std::ranges::count(m_history->tensors, finding.tensor, &TensorCourse::name) > 0) {
        m_tensor = finding.tensor;
    }
    const auto& checkpoints = m_history->lineup.checkpoints;
    const auto next =
        std::ranges::lower_bound(checkpoints, finding.step.value_or(INT64_MAX), {}, &RunCheckpoint::step);
    if (next != checkpoints.end()) {
        chooseCheckpoints(next - checkpoints.begin(), next - checkpoints.begin(), false);
    }
}

void HistoryPage::chooseCheckpoints(std::int64_t from, std::int64_t to, bool adds) {
    const auto& checkpoints = m_history->lineup.checkpoints;
    if (std::max(from, to) >= std::ssize(checkpoints)) {
        return;
    }
    const bool removes =
        adds && from == to && m_steps.size() > 1 && std::erase(m_steps, checkpoints[to].step) > 0;
    if (!adds) {
        m_steps.clear();
    }
    for (std::int64_t away = std::abs(from - to); !removes && away >= 0; --away) {
        const std::int64_t step = checkpoints[from < to ? to - away : to + away].step;
        std::erase(m_steps, step);
        m_steps.push_back(step);
    }
    m_keepsUp = m_steps == std::vector{checkpoints.back().step};
    showChoice();
}

void HistoryPage::showChoice() {
    const auto& checkpoints = m_history->lineup.checkpoints;
    const std::vector<std::int64_t> places = selectedPlaces();
    for (const CurvePane* pane : m_curves) {
        pane->chart().select(places);
    }
    m_map->select(m_tensor, places.empty() ? -1 : places.back(), places);
    m_tensorTitle->setText(shown(m_tensor));
    m_tensorTitle->setToolTip(plainToolTip(shown(m_tensor)));
    m_slider->setVisible(checkpoints.size() > 1);
    m_inspect->setVisible(!places.empty());
    m_compare->setVisible(checkpoints.size() > 1);
    m_average->setVisible(checkpoints.size() > 1);
    m_average->setEnabled(places.size() > 1);
    m_stepTitle->clear();
    if (!places.empty()) {
        const RunCheckpoint& current = checkpoints[places.back()];
        const QSignalBlocker quiet(m_slider);
        m_slider->setRange(0, static_cast<int>(checkpoints.size() - 1));
        m_slider->setValue(static_cast<int>(places.back()));
        const std::string when = fmt::format("{} {}", m_history->lineup.unit, formatCount(current.step));
        m_stepTitle->setText(places.size() > 1
                                 ? tr("%1 checkpoints are selected").arg(places.size())
                                 : shown(fmt::format("{} · {}", current.path.filename().string(), when)));
        m_ridges->markStep(current.step);
        QStringList all;
        for (const RunCheckpoint& checkpoint : checkpoints) {
            all << QString::fromStdString(checkpoint.path);
        }
        if (isVisible()) {
            emit stepChosen(all[places.back()], all);
            emit focused({.model = all[places.back()], .tensor = m_tensor});
        }
    }
    countValues();
    emit changed();
}

void HistoryPage::countValues() {
    constexpr std::size_t kMostRidges = 16;
    const auto& checkpoints = m_history->lineup.checkpoints;
    if (m_tensor.empty() || checkpoints.empty() || !m_session.result().isComplete) {
        return;
    }
    const std::string subject =
        fmt::format("{} {} {}", m_tensor, checkpoints.size(), checkpoints.back().step);
    const std::string before = std::exchange(m_counted, subject);
    if (before == subject) {
        return;
    }
    if (!before.starts_with(m_tensor + ' ')) {
        m_ridges->showHistograms({});
    }
    m_counting.start(
        [history = m_history, tensor = m_tensor](const Progress& progress) {
            return histogramsOverTime(history->lineup.checkpoints, tensor, kMostRidges, progress);
        },
        [this](std::vector<StepHistogram> histograms) { m_ridges->showHistograms(std::move(histograms)); });
}

std::int64_t HistoryPage::placeOfStep(std::int64_t step) const {
    const auto& checkpoints = m_history->lineup.checkpoints;
    const auto found = std::ranges::find(checkpoints, step, &RunCheckpoint::step);
    return found == checkpoints.end() ? -1 : found - checkpoints.begin();
}

std::vector<std::int64_t> HistoryPage::selectedPlaces() const {
    std::vector<std::int64_t> places;
    std::ranges::transform(m_steps, std::back_inserter(places),
                           std::bind_front(&HistoryPage::placeOfStep, this));
    return places;
}

QStringList HistoryPage::pathsAt(const std::vector<std::int64_t>& places) const {
    QStringList paths;
    for (const std::int64_t place : places) {
        paths << QString::fromStdString(m_history->lineup.checkpoints.at(place).path);
    }
    return paths;
}

std::vector<Export> HistoryPage::exports() const {
    const RunOnShow& result = m_session.result();
    if (!result.isComplete) {
        return {};
    }
    const auto write = [whole = HistoryResult{result.request, result.history}](const Exporting& to) {
        writeHistory(whole, to.path);
    };
    std::vector<Export> all{{tr("Report (HTML)"), "history.html", write},
                            {tr("All figures (CSV)"), "history.csv", write}};
    if (m_steps.size() > 1) {
        all.push_back(averageExport(pathsAt(selectedPlaces())));
        all.back().title = tr("Average of the selected steps");
    }
    if (!m_history->curves->empty()) {
        all.push_back(chartExport(tr("Chart of the first curve"), "curve", m_curves[0]->chart()));
    }
    if (!m_history->tensors.empty()) {
        all.push_back(
            textExport(tr("Map of the tensors (PNG)"), "map.png", [map = m_map] { return map->picture(); }));
        all.push_back(chartExport(tr("Histograms over time"), "histograms", *m_ridges));
    }
    return all;
}

CommandLine HistoryPage::commandLine() const {
    return m_history ? commandLineOf(kHistory, {.sources = m_sources, .filter = m_map->namePattern()})
                     : CommandLine();
}

Document HistoryPage::describe() const {
    return documentOf(bindRunDocument, m_session.request());
}

void HistoryPage::resume(const Document& document, const ModelOptions& /*agreed*/) {
    m_session.open(requestIn(document, bindRunDocument).sources);
}

void HistoryPage::keepSelection() {
    keepChoice(
        this, "tensor", [this] { return m_tensor.empty() ? Json() : Json(m_tensor); },
        [this](const Json& name) {
            if (std::ranges::count(m_history->tensors, name.get<std::string>(), &TensorCourse::name) > 0) {
                m_tensor = name;
                showChoice();
            }
        });
    keepChoice(
        this, "steps", [this] { return m_keepsUp ? Json() : Json(m_steps); },
        [this](const Json& steps) {
            bool adds = false;
            for (const std::int64_t step : steps.get<std::vector<std::int64_t>>()) {
                if (const std::int64_t place = placeOfStep(step); place >= 0) {
                    chooseCheckpoints(place, place, std::exchange(adds, true));
                }
            }
        });
}

} // namespace loupe
