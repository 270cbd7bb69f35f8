#include "ui/batch/data_set_view.h"

#include "ui/widgets/parts.h"

namespace loupe {

DataSetView::DataSetView(BatchSession& session)
    : m_session(session), m_summary(makeParagraph({}, "")), m_lengths(new BarChart(tr("Lengths"))),
      m_padding(new BarChart(tr("Share of padding"))) {
    setProperty("surface", "panel");
    setLayout(column({m_summary, Grow{m_lengths}, Grow{m_padding}}, 6, {12, 10, 12, 8}));
    connect(&session, &BatchSession::changed, this, &DataSetView::refresh);
    connect(m_lengths, &BarChart::pointedAt, this, &DataSetView::pointedAt);
    connect(m_padding, &BarChart::pointedAt, this, &DataSetView::pointedAt);
    connect(m_lengths, &BarChart::chosen, this, [this](std::size_t bin) {
        if (const std::int64_t example = m_report->histogram.at(bin).example; example >= 0) {
            m_session.change([&](BatchRequest& request) {
                request.index = m_session.result().collator->batchOf(example);
            });
            emit exampleChosen();
        }
    });
}

void DataSetView::refresh() {
    if (std::exchange(m_report, m_session.result().report) == m_session.result().report || !m_report) {
        return;
    }
    const PaddingReport& report = *m_report;
    m_summary->setText(shown(describeLengths(report) + " " + describeTruncation(report)));
    QStringList groups;
    BarChart::Series counts{tr("Sequences")};
    for (const PaddingReport::Bin& bin : report.histogram) {
        groups << QString::number(bin.shortest);
        counts.values.push_back(static_cast<double>(bin.count));
        counts.readouts << tr("%1 of length %2. Click to see one.")
                               .arg(shown(formatCount(bin.count, "sequence")), shown(bin.title()));
    }
    m_lengths->showBars(tr("Sequences by length"), tr("tokens, before truncation"), groups, {counts});
    groups.clear();
    BarChart::Series shares{tr("Padding"), 1};
    for (const PaddingReport::Ordering& ordering : report.orderings) {
        groups << QString("%1: %2%").arg(shown(ordering.title)).arg(100 * ordering.padding, 0, 'f', 1);
        shares.values.push_back(100 * ordering.padding);
        shares.readouts << shown(ordering.method);
    }
    m_padding->showBars(tr("Padding, in % of all cells"), {}, groups, {shares});
}

std::vector<Export> DataSetView::exports() const {
    if (!m_report) {
        return {};
    }
    return {chartExport(tr("Histogram of lengths"), "lengths", *m_lengths),
            chartExport(tr("Chart of the padding"), "padding", *m_padding)};
}

} // namespace loupe
