#include "ui/prompt/ranking_test_view.h"

#include "ui/widgets/empty_state.h"
#include "ui/widgets/line_chart.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {

RankingTestView::RankingTestView(const DecisionFocus& focus, JobRunner& runner)
    : m_focus(focus), m_waiting(new EmptyState("trust", {}, {})),
      m_retry(m_waiting->addButton(tr("Test the ranking"))), m_icon(new QLabel),
      m_verdict(makeParagraph({}, "strong")), m_about(new ElidedLabel("note")),
      m_deletion(new LineChart(tr("Deletion"))), m_insertion(new LineChart(tr("Insertion"))),
      m_work(runner, {.failed =
                          [this](const Error& error) {
                              showWaiting(tr("The test failed"), true);
                              emit failed(error);
                          },
                      .cancelled = [this] { showWaiting(tr("Cancelled"), true); }}) {
    addWidget(m_waiting);
    addWidget(framed(column({row({m_icon, Grow{m_verdict}}), m_about,
                             Grow{framed(row({Grow{m_deletion}, Grow{m_insertion}}, 16))}},
                            4, {16, 10, 16, 8}),
                     "panel"));
    connect(m_retry, &QPushButton::clicked, this, &RankingTestView::test);
    connect(&focus, &DecisionFocus::changed, this, &RankingTestView::followFocus);
}

void RankingTestView::showEvent(QShowEvent* /*event*/) {
    followFocus();
}

void RankingTestView::followFocus() {
    const std::shared_ptr<const TokenAttribution>& found = m_focus.found().attribution;
    if (found && found == m_tested) {
        return;
    }
    m_work.abandon();
    m_tested = isVisible() ? found : nullptr;
    if (m_tested) {
        test();
    } else {
        showWaiting(m_focus.isWorking() ? tr("Waiting for the evidence…") : tr("There is no ranking to test"),
                    false);
    }
}

void RankingTestView::test() {
    showWaiting(tr("Testing the ranking…"), false);
    m_work.start(
        [model = m_focus.model()->model, decision = *m_focus.decision(), found = m_tested](
            const Progress& progress) { return model->test(decision, found->attributions, progress); },
        [this](const TokenTrust& trust) { showTrust(trust); });
}

void RankingTestView::showWaiting(const QString& title, bool offersRetry) {
    m_waiting->setText(title,
                       tr("The test blanks and restores tokens in the ranking's order, and in ten random "
                          "orders. It runs the model some 70 times."));
    m_retry->setVisible(offersRetry);
    setCurrentIndex(0);
    emit exportsChanged();
}

void RankingTestView::showTrust(const TokenTrust& trust) {
    using enum TokenTrust::Verdict;
    if (trust.verdict() == TooShort) {
        return showWaiting(shown(trust.describe()), false);
    }
    const QIcon icon = trust.verdict() == Passes ? themedIcon("passed", &Theme::accent)
                                                 : findingIcon(trust.verdict() == Fails);
    m_icon->setPixmap(icon.pixmap(QSize(18, 18), devicePixelRatio()));
    m_verdict->setText(shown(trust.describe()));
    m_about->setText(
        tr("%1 for %2, on this text alone. Special tokens stay in place.")
            .arg(QString::fromUtf8(kTokenMethodTitles.at(static_cast<std::size_t>(m_focus.options().method))),
                 m_focus.targetName()));
    const auto curvesOf = [](const TokenCurves& curves) {
        return std::vector<LineChart::Curve>{{tr("This ranking"), curves.byAttribution},
                                             {tr("Random"), curves.randomMean(), true}};
    };
    const QString score = std::isnan(m_tested->target.probability) ? tr("Value") : tr("Probability");
    m_deletion->showCurves(score, tr("Tokens blanked, %. A lower curve is better"), curvesOf(trust.deletion));
    m_insertion->showCurves(score, tr("Tokens restored, %. A higher curve is better"),
                            curvesOf(trust.insertion));
    setCurrentIndex(1);
    emit exportsChanged();
}

std::vector<Export> RankingTestView::exports() const {
    if (currentIndex() == 0) {
        return {};
    }
    return {chartExport(tr("Deletion curve"), "deletion", *m_deletion),
            chartExport(tr("Insertion curve"), "insertion", *m_insertion)};
}

} // namespace loupe
