#include "ui/saliency/trust_view.h"

#include "core/base/csv.h"
#include "core/image/qt/overlay.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/line_chart.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/tile_view.h"

#include <QAbstractItemView>
#include <QPushButton>
#include <QStackedWidget>

namespace loupe {
namespace {

constexpr int kStageSide = 108;

std::string curvesAsCsv(const Faithfulness& result) {
    std::string csv =
        csvLine({"share_of_pixels", "deletion", "random_deletion", "insertion", "random_insertion"});
    const std::size_t steps = result.deletion.byMap.size() - 1;
    for (std::size_t step = 0; step <= steps; ++step) {
        csv += fmt::format("{},{},{},{},{}\n", static_cast<double>(step) / static_cast<double>(steps),
                           result.deletion.byMap[step], result.deletion.atRandom[step],
                           result.insertion.byMap[step], result.insertion.atRandom[step]);
    }
    return csv;
}

} // namespace

TrustView::TrustView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : SaliencyView(session, maps), m_stack(new QStackedWidget), m_waiting(new EmptyState("trust", {}, {})),
      m_retry(m_waiting->addButton(tr("Test this map"))), m_about(new ElidedLabel("muted")),
      m_deletion(new LineChart(tr("Deletion"))), m_insertion(new LineChart(tr("Insertion"))),
      m_randomised(new TileView(tr("The map under random weights"), {kStageSide, kStageSide}, 2)),
      m_job(runner, {.failed =
                         [this](const Error& error) {
                             showWaiting(tr("The test failed"), true);
                             emit failed(error);
                         },
                     .cancelled = [this] { showWaiting(tr("Cancelled"), true); }}) {
    QLayout* verdict = makeFindingRow("title");
    auto* curves = new QGridLayout;
    curves->setContentsMargins({});
    curves->setHorizontalSpacing(16);
    curves->setRowStretch(0, 1);
    for (int side = 0; LineChart * chart : {m_deletion, m_insertion}) {
        chart->setMinimumHeight(170);
        curves->addWidget(chart, 0, side);
        curves->addLayout(makeFindingRow(), 1, side, Qt::AlignTop);
        curves->setColumnStretch(side++, 1);
    }
    m_randomised->setFixedHeight(kStageSide + 46);
    m_randomised->setWrapping(false);
    m_randomised->setSelectionMode(QAbstractItemView::NoSelection);
    QLayout* randomisation = makeFindingRow();
    QWidget* results = scrolling(framed(
        column({verdict, m_about, Grow{framed(curves)}, 2, m_randomised, randomisation, makeFindingRow()}, 4,
               {16, 10, 16, 8})));
    m_stack->addWidget(m_waiting);
    m_stack->addWidget(framed(column({results}), "panel"));
    setLayout(column({m_stack}));
    connect(m_retry, &QPushButton::clicked, this, &TrustView::test);
}

QLayout* TrustView::makeFindingRow(const char* role) {
    const FindingRow& added = m_findings.emplace_back(FindingRow{new QLabel, makeParagraph({}, role)});
    added.text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return row({added.icon, Grow{added.text}});
}

void TrustView::refresh() {
    const SaliencyMaps::Map& map = maps().current();
    if (!map.isComplete()) {
        m_job.abandon();
        m_tested.reset();
        showWaiting(map.isAwaited ? tr("Waiting for the map…") : tr("There is no whole map to test"), false);
    } else if (std::exchange(m_tested, map.result) != map.result) {
        test();
    }
}

void TrustView::test() {
    showWaiting(tr("Testing %1…").arg(shown(m_tested->explanation.method().title)), false);
    m_job.start(
        [map = m_tested](const Progress& progress) {
            return testFaithfulness(map->subject->model(), map->subject->values(),
                                    map->subject->prepared.completed(map->options), map->explanation,
                                    progress);
        },
        [this](Faithfulness result) { showResult(m_result.emplace(std::move(result))); });
}

void TrustView::showWaiting(const QString& title, bool offersRetry) {
    m_result.reset();
    m_waiting->setText(title, tr("The test deletes and inserts pixels in the map's order, and draws the map "
                                 "again with random weights. It runs the model some 400 times."));
    m_retry->setVisible(offersRetry);
    m_stack->setCurrentIndex(0);
    emit exportsChanged();
}

void TrustView::showResult(const Faithfulness& result) {
    const std::array icons{themedIcon("passed", &Theme::accent), findingIcon(false), findingIcon(true)};
    for (auto shownIn = m_findings.begin(); const auto& [trust, text] : result.findings()) {
        shownIn->icon->setPixmap(
            icons.at(static_cast<std::size_t>(trust)).pixmap(QSize(18, 18), devicePixelRatio()));
        (shownIn++)->text->setText(shown(text));
    }
    m_about->setText(tr("%1, on this picture alone").arg(m_tested->title()));
    const QString followed = givesValues(result.task) ? tr("Scaled score") : tr("Probability");
    const auto curvesOf = [&](const ProbabilityCurve& curve) {
        return std::vector<LineChart::Curve>{{shown(m_tested->explanation.method().title), curve.byMap},
                                             {tr("Random"), curve.atRandom, true}};
    };
    std::vector<LineChart::Curve> deletions = curvesOf(result.deletion);
    if (const RivalMap* rival = result.bestRival()) {
        deletions.push_back(
            {.name = shown(findMethod(rival->methodId).title), .values = rival->deletion, .colour = 1});
    }
    m_deletion->showCurves(followed, tr("Pixels deleted, %. A lower curve is better"), deletions);
    m_insertion->showCurves(followed, tr("Pixels inserted, %. A higher curve is better"),
                            curvesOf(result.insertion));
    showRandomisedMaps(result);
    m_stack->setCurrentIndex(1);
    emit exportsChanged();
}

void TrustView::showRandomisedMaps(const Faithfulness& result) {
    const auto overlay = [this](const Heat& heat) {
        return renderOverlay(m_tested->subject->input().input.seen, heat, {.opacity = 0.75})
            .scaled(2 * kStageSide, 2 * kStageSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    };
    std::vector<TileView::Tile> tiles{
        {overlay(m_tested->explanation.heat), tr("Trained"), tr("the real map")}};
    for (const RandomisedStage& stage : result.randomised) {
        tiles.push_back(
            {overlay(stage.heat),
             stage.heat.isBlank() ? tr("Blank") : tr("%1 alike").arg(stage.correlation, 0, 'f', 2),
             tr("from %1").arg(shown(stage.fromLayer)),
             tr("With random weights from %1 to the head").arg(shown(stage.fromLayer))});
    }
    m_randomised->setTiles(tiles.size(), [tiles](std::size_t index) { return tiles[index]; });
}

std::vector<Export> TrustView::exports() const {
    if (!m_result) {
        return {};
    }
    return {chartExport(tr("Deletion curve"), "deletion", *m_deletion),
            chartExport(tr("Insertion curve"), "insertion", *m_insertion),
            textExport(tr("Both curves (CSV)"), "curves.csv",
                       [result = *m_result] { return curvesAsCsv(result); })};
}

} // namespace loupe
