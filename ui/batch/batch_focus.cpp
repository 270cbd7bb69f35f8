#include "ui/batch/batch_focus.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QFontMetrics>

namespace loupe {

void BatchFocus::setBatch(CheckedSequences sequences, bool isBuilt) {
    if (sequences == m_sequences) {
        return;
    }
    m_sequences = std::move(sequences);
    m_isBuilt = isBuilt;
    std::size_t index = m_sequences && m_index < m_sequences->size() ? m_index : 0;
    if (m_sequences) {
        const auto faulty = std::ranges::find_if(*m_sequences, &CheckedBatch::hasFault);
        index = faulty == m_sequences->end() ? index : faulty - m_sequences->begin();
    }
    showSequence(index);
    emit sequencesChanged();
}

void BatchFocus::showSequence(std::size_t index) {
    m_index = index;
    m_checked = m_sequences ? CheckedSequence(m_sequences, &m_sequences->at(index)) : nullptr;
    m_marks.assign(m_checked ? batch().cells() : 0, 0);
    m_row = m_checked ? std::min(m_row, batch().rows() - 1) : 0;
    for (std::size_t fault = 0; m_checked && fault < m_checked->faults.size(); ++fault) {
        mark(m_checked->faults[fault].cells, m_checked->faults[fault].isCaution ? kCautioned : kFaulty);
    }
    emit batchChanged();
}

void BatchFocus::mark(const std::vector<CellRun>& runs, std::uint8_t bit) {
    for (const CellRun run : runs) {
        std::for_each(m_marks.begin() + run.begin, m_marks.begin() + run.end,
                      [bit](std::uint8_t& marks) { marks |= bit; });
    }
}

void BatchFocus::select(const std::vector<CellRun>& runs, bool adds, std::int64_t row) {
    if (!adds) {
        std::ranges::for_each(m_marks, [](std::uint8_t& marks) { marks &= kFaulty | kCautioned; });
    }
    mark(runs, kSelected);
    const auto first = std::ranges::find_if(runs, [](CellRun run) { return run.begin < run.end; });
    m_row = row >= 0 ? row : first == runs.end() ? m_row : batch().rowOf(first->begin);
    emit selectionChanged(first == runs.end() ? -1 : first->begin);
}

void BatchFocus::selectRows(const Integers& rows, bool adds) {
    std::vector<CellRun> runs;
    for (const std::int64_t row : rows) {
        runs.push_back({batch().starts[row], batch().starts[row + 1]});
    }
    select(runs, adds, rows.front());
}

void BatchFocus::selectBlock(Cell from, Cell to, bool adds) {
    const auto [left, right] = std::minmax(from.column, to.column);
    std::vector<CellRun> runs;
    for (std::int64_t row = std::min(from.row, to.row); row <= std::max(from.row, to.row); ++row) {
        const std::int64_t start = batch().starts[row];
        const std::int64_t end = batch().starts[row + 1];
        runs.push_back(left < 0 ? CellRun{start, end}
                                : CellRun{std::min(start + left, end), std::min(start + right + 1, end)});
    }
    select(runs, adds, to.row);
}

QColor BatchFocus::findingColour(std::int64_t cell) const {
    return (m_marks[cell] & kFaulty) != 0      ? theme().error
           : (m_marks[cell] & kCautioned) != 0 ? theme().warning
                                               : QColor();
}

Integers BatchFocus::selectedRows() const {
    Integers rows;
    for (std::int64_t row = 0; row < batch().rows(); ++row) {
        if (std::ranges::any_of(batch().inRow(m_marks, row),
                                [](std::uint8_t marks) { return (marks & kSelected) != 0; })) {
            rows.push_back(row);
        }
    }
    return rows;
}

QString BatchFocus::describeCell(std::int64_t cell) const {
    const Batch& shownBatch = batch();
    const std::int64_t row = shownBatch.rowOf(cell);
    QStringList facts;
    if (shownBatch.channels == 0) {
        facts << (shownBatch.tokenizer ? tokenText(shownBatch, shownBatch.ids[cell]) + ", " : "") +
                     tr("id %1").arg(shownBatch.ids[cell]);
    } else if (shownBatch.holdsPad(cell)) {
        facts << (shownBatch.padsWithSilence ? tr("silence") : tr("all zero"));
    }
    facts << (shownBatch.kept[cell] != 0 ? tr("kept") : tr("hidden"));
    if (!shownBatch.labels.empty()) {
        facts << tr("label %1").arg(shownBatch.labels[cell]);
    }
    if (!m_checked->losses.empty() && !std::isnan(m_checked->losses[cell])) {
        facts << tr("loss %1").arg(m_checked->losses[cell], 0, 'f', 3);
    }
    if (!shownBatch.positions.empty()) {
        facts << tr("position %1").arg(shownBatch.positions[cell]);
    }
    return tr("Row %1, step %2: ").arg(row).arg(cell - shownBatch.starts[row]) + facts.join(", ");
}

QString BatchFocus::describePlace(Cell place) const {
    return place.column < batch().widthOf(place.row) ? describeCell(batch().starts[place.row] + place.column)
                                                     : QString();
}

QString tokenText(const Batch& batch, std::int64_t id) {
    return tokenLabel(batch.spell(id));
}

int tokenWidth(const Batch& batch, const QFont& font) {
    constexpr std::size_t kSampled = 400;
    std::vector<int> widths{16};
    const QFontMetrics metrics(font);
    for (std::size_t cell = 0; cell < batch.ids.size(); cell += (batch.ids.size() / kSampled) + 1) {
        if (!batch.holdsPad(static_cast<std::int64_t>(cell))) {
            widths.push_back(metrics.horizontalAdvance(tokenText(batch, batch.ids[cell])));
        }
    }
    std::ranges::sort(widths);
    return std::clamp(widths[widths.size() * 99 / 100] + 10, batch.channels == 0 ? 36 : 24, 96);
}

} // namespace loupe
