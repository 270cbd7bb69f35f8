#include "ui/text/text_charts.h"

#include "core/base/text.h"
#include "ui/text/sentence_chart.h"
#include "ui/widgets/bar_chart.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

namespace loupe {

TextCharts::TextCharts(TextExplorer& explorer)
    : m_explorer(explorer), m_orders(new BarChart(tr("Precision and recall by n"))),
      m_sentences(new SentenceChart), m_lengths(new BarChart(tr("Score by sentence length"))) {
    setProperty("surface", "panel");
    setMinimumHeight(130);
    setLayout(row({Grow{m_orders}, Grow{m_sentences}, Grow{m_lengths}}, 0, {4, 0, 0, 0}));
    for (const ClickableChart* chart : findChildren<ClickableChart*>()) {
        connect(chart, &ClickableChart::pointedAt, this, &TextCharts::pointedAt);
    }
    connect(m_orders, &BarChart::chosen, this, &TextCharts::chooseOrder);
    connect(m_lengths, &BarChart::chosen, this, &TextCharts::chooseLength);
    connect(m_sentences, &SentenceChart::chosen, this,
            [this](std::size_t mark) { m_explorer.setFilter(m_sentences->points()[mark].place); });
    connect(&explorer, &TextExplorer::charted, this, [this] {
        const TextExplorer::Charts& charts = m_explorer.charts();
        showOrders();
        showLengths();
        m_sentences->showPoints(tr("%1-grams by sentence, %2")
                                    .arg(charts.focus.order)
                                    .arg(shown(charts.comparison->corpus->systems[charts.focus.system].name)),
                                charts.points, charts.focus.system);
    });
}

void TextCharts::showOrders() {
    const Comparison& comparison = *m_explorer.charts().comparison;
    std::vector<BarChart::Series> all;
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        for (const bool isRecall : {false, true}) {
            BarChart::Series& series =
                all.emplace_back(BarChart::Series{shown(comparison.corpus->systems[system].name) +
                                                      (isRecall ? tr(", recall") : tr(", precision")),
                                                  system, isRecall});
            for (const OverlapSum& sums :
                 std::span(comparison.systems[system].sums).first(comparison.options.orders)) {
                series.values.push_back(100 * (isRecall ? sums.recall() : sums.precision()));
                series.readouts << series.name + shown(fmt::format(" {:.1f}%   {} of {} {}-grams",
                                                                   series.values.back(), sums.matched,
                                                                   isRecall ? sums.reference : sums.candidate,
                                                                   series.values.size()));
            }
        }
    }
    QStringList orders;
    while (std::cmp_less(orders.size(), comparison.options.orders)) {
        orders << QString::number(orders.size() + 1);
    }
    m_orders->showBars(tr("■ Precision and □ recall, %"), tr("n"), orders, std::move(all));
}

void TextCharts::showLengths() {
    const TextExplorer::Charts& charts = m_explorer.charts();
    const Measure& measure = charts.comparison->measures[charts.focus.measure];
    std::vector<BarChart::Series> all;
    for (const NamedText& system : charts.comparison->corpus->systems) {
        all.push_back({shown(system.name), all.size()});
    }
    QStringList labels;
    for (const LengthGroup& group : charts.lengths) {
        labels << shown(group.range.label());
        for (BarChart::Series& series : all) {
            series.values.push_back(group.scores[series.colour]);
            series.readouts << series.name +
                                   shown(fmt::format(
                                       "   {} {}   {} of {} tokens", measure.title,
                                       measure.format(series.values.back()),
                                       formatCount(static_cast<std::int64_t>(group.sentences), "sentence"),
                                       group.range.label()));
        }
    }
    m_lengths->showBars(tr("%1 by sentence length").arg(shown(measure.title)), tr("tokens in the reference"),
                        labels, std::move(all));
}

void TextCharts::chooseOrder(std::size_t mark) {
    const std::size_t systems = m_explorer.charts().comparison->systems.size();
    const bool isRecall = mark % 2 == 1;
    m_explorer.focusOnSystem(mark / 2 % systems);
    m_explorer.focusOnOrder(mark / 2 / systems + 1);
    m_explorer.setFilter(WithUnmatched{isRecall ? Side::Reference : Side::Candidate});
    m_explorer.sortBy(isRecall ? SentenceKey::Recall : SentenceKey::Precision, false);
}

void TextCharts::chooseLength(std::size_t mark) {
    const std::size_t systems = m_explorer.charts().comparison->systems.size();
    m_explorer.setFilter(m_explorer.charts().lengths[mark / systems].range);
    m_explorer.focusOnSystem(mark % systems);
}

void TextCharts::markSentence(std::optional<std::size_t> segment) {
    const TextExplorer::Listing& listing = m_explorer.listing();
    m_sentences->markPlace(segment ? std::optional(placeOf(listing.comparison->countsOf(
                                         listing.focus.system, *segment)[listing.focus.order - 1]))
                                   : std::nullopt);
}

std::vector<Export> TextCharts::exports() const {
    return {chartExport(tr("Chart of precision and recall by n"), "ngrams", *m_orders),
            chartExport(tr("Chart of the sentences"), "sentences", *m_sentences),
            chartExport(tr("Chart of score by length"), "lengths", *m_lengths)};
}

} // namespace loupe
