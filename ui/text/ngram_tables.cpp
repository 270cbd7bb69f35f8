#include "ui/text/ngram_tables.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"

#include <QHeaderView>

namespace loupe {

NgramTables::NgramTables(TextExplorer& explorer)
    : m_explorer(explorer),
      m_tabs(makeTabBar(tr("Unmatched n-grams"), {tr("Most missed"), tr("Over-produced")})),
      m_table(new RecordTable(
          tr("N-grams"),
          {{tr("N-gram")}, {tr("Times"), RecordColumn::Bar, 68}, {tr("Out of"), RecordColumn::Number, 70}})) {
    setProperty("surface", "panel");
    m_table->header()->setToolTip(tr("How often it has no partner, out of how often its side has it"));
    setLayout(column(
        {framed(row({m_tabs, Stretch{}}, 0, {4, 0, 0, 0}), "top"), row({m_table}, 0, {6, 0, 0, 0})}, 0));
    connect(m_tabs, &QTabBar::currentChanged, this, &NgramTables::refresh);
    connect(&explorer, &TextExplorer::ranked, this, &NgramTables::refresh);
    connect(m_table, &RecordTable::recordChosen, this, [this](std::size_t record) {
        m_explorer.setFilter(WithUnmatched{side(), m_explorer.ranking().of(side())[record].ngram});
    });
}

Side NgramTables::side() const {
    return m_tabs->currentIndex() == 0 ? Side::Reference : Side::Candidate;
}

void NgramTables::refresh() {
    const std::vector<UnmatchedNgram>& ranked = m_explorer.ranking().of(side());
    m_table->setRecords(
        ranked.size(),
        [ranked](std::size_t record, int column) -> RecordCell {
            const UnmatchedNgram& each = ranked[record];
            if (column == 0) {
                return {QString::fromStdString(each.ngram.text).simplified()};
            }
            const auto count = static_cast<std::int64_t>(column == 1 ? each.unmatched : each.total);
            return {shown(formatCount(count)), static_cast<double>(count),
                    static_cast<double>(each.unmatched) / static_cast<double>(ranked.front().unmatched)};
        },
        side() == Side::Reference ? tr("Nothing is missed.") : tr("Nothing is over-produced."));
}

Export NgramTables::tableExport() const {
    const bool isMissed = side() == Side::Reference;
    return textExport(isMissed ? tr("Most missed n-grams (CSV)") : tr("Over-produced n-grams (CSV)"),
                      isMissed ? "missed.csv" : "over-produced.csv",
                      [table = m_table] { return table->csv(); });
}

} // namespace loupe
