#include "ui/model/difference_list.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"
#include "ui/widgets/theme.h"

namespace loupe {

DifferenceList::DifferenceList()
    : m_table(new RecordTable(tr("Differences"), {{tr("In A"), RecordColumn::Name},
                                                  {tr("In B"), RecordColumn::Name},
                                                  {tr("Differs by"), RecordColumn::Bar, 110}})),
      m_files(makeParagraph()) {
    setLayout(column({row({m_files}, 0, {14, 8, 12, 0}), Grow{m_table}}, 4));
    connect(m_table, &RecordTable::recordChosen, this,
            [this](std::size_t row) { emit partChosen(m_rows[row].part); });
}

void DifferenceList::showPairing(const ModelResult& result) {
    m_rows.clear();
    m_files->setText(tr("A is %1, and B is %2.")
                         .arg(shortName(QString::fromStdString(result.request.model)),
                              shortName(QString::fromStdString(result.request.against))));
    const auto differenceOf = [](const NamedPair& pair) {
        return std::isnan(pair.values.difference) ? INFINITY : pair.values.difference;
    };
    if (const auto& pairing = result.evidence.pairing) {
        const Network& network = *result.network;
        for (const Mark& mark : result.marks()) {
            if (mark.kind == Mark::Kind::Removed) {
                m_rows.push_back({mark.part, network.layerOf(mark.part), "(none)"});
            } else if (mark.kind == Mark::Kind::Added) {
                m_rows.push_back(
                    {mark.part, "(none)", result.otherNetwork->outline.nodes[mark.otherNode].layer});
            }
        }
        for (const NamedPair& pair : pairing->layers) {
            m_rows.push_back(
                {network.producers.at(pair.values.a), pair.name, pair.otherName, differenceOf(pair)});
        }
        for (const NamedPair& pair : pairing->outputs) {
            m_rows.push_back({network.producers.at(pair.values.a), "output " + pair.name,
                              "output " + pair.otherName, differenceOf(pair)});
        }
    }
    const auto cellAt = [this, scale = TintScale(Tint::Difference, {})](std::size_t place,
                                                                        int column) -> RecordCell {
        const Row& pair = m_rows[place];
        if (column == 0) {
            return {.text = shown(pair.inA),
                    .icon =
                        isDifferent(pair.difference) ? findingIcon(!std::isnan(pair.difference)) : QIcon()};
        }
        if (column == 1 || std::isnan(pair.difference)) {
            return {column == 1 ? shown(pair.inB) : QString()};
        }
        return {shown(formatFigure(Tint::Difference, pair.difference)), pair.difference,
                scale.shareOf(pair.difference)};
    };
    m_table->setRecords(m_rows.size(), cellAt, tr("The two have not been run."));
    const auto first =
        std::ranges::find_if(m_rows, [](const Row& pair) { return pair.difference > kDifferenceThatCounts; });
    if (first != m_rows.end()) {
        m_table->select(first - m_rows.begin());
        m_table->scrollTo(m_table->currentIndex(), QAbstractItemView::PositionAtCenter);
    }
}

std::string DifferenceList::csv() const {
    return m_table->csv();
}

} // namespace loupe
