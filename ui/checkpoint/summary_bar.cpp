#include "ui/checkpoint/summary_bar.h"

#include "ui/widgets/parts.h"

namespace loupe {

SummaryBar::SummaryBar()
    : m_tensors(makeLabel({}, "figure")), m_elements(makeLabel({}, "figure")),
      m_size(makeLabel({}, "figure")), m_format(makeLabel({}, "figure")) {
    setProperty("surface", "top");
    const auto tile = [](QLabel* figure, const QString& caption) {
        return column({figure, makeLabel(caption, "note")}, 0);
    };
    setLayout(row({tile(m_tensors, tr("tensors")), 20, tile(m_elements, tr("elements")), 20,
                   tile(m_size, tr("in tensors")), 20, tile(m_format, tr("format")), Stretch{}},
                  8, {14, 8, 12, 8}));
}

void SummaryBar::showSummary(const OpenedCheckpoints& opened) {
    const TensorTotals totals = totalsOf(opened.a().tensors);
    m_tensors->setText(shown(formatCount(std::ssize(opened.a().tensors))));
    m_elements->setText(shown(formatCount(totals.elements)));
    m_size->setText(shown(formatBytes(totals.bytes)));
    m_format->setText(shown(opened.a().format));
}

} // namespace loupe
