#include "ui/batch/attention_view.h"

#include "core/batch/attention.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {

AttentionView::AttentionView(BatchFocus& focus)
    : m_focus(focus), m_title(makeLabel({}, "section")), m_kinds(makeComboBox(tr("Kind of attention"))),
      m_grid(new CellGrid(tr("Attention"))) {
    m_grid->setFitted(true);
    m_grid->setMinimumHeight(100);
    m_kinds->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setLayout(column(
        {framed(column({row({m_title, Stretch{}, m_kinds}, 8, {12, 6, 8, 0}), Grow{m_grid}}, 0), "panel")}));
    connect(&focus, &BatchFocus::batchChanged, this, &AttentionView::offerKinds);
    connect(&focus, &BatchFocus::selectionChanged, this, &AttentionView::refresh);
    connect(m_kinds, &QComboBox::activated, this, &AttentionView::refresh);
    connect(m_grid, &CellGrid::pointedAt, this, &AttentionView::pointedAt);
}

void AttentionView::offerKinds() {
    if (m_focus.checked()) {
        const Batch& batch = m_focus.batch();
        const bool isPacked = batch.form == BatchForm::Flat;
        const bool wasCausal =
            m_kinds->currentIndex() == static_cast<int>(AttentionKind::Causal) && m_focus.isBuilt();
        m_kinds->clear();
        m_kinds->addItems(
            {isPacked ? tr("Packed") : tr("Padding"), isPacked ? tr("Packed, causal") : tr("Causal")});
        if (batch.squares.count > 0) {
            m_kinds->addItem(tr("As saved"));
        }
        m_kinds->setCurrentIndex(static_cast<int>(batch.squares.count > 0 ? AttentionKind::Saved
                                                  : wasCausal || m_focus.checked()->labelsAreTokens
                                                      ? AttentionKind::Causal
                                                      : AttentionKind::Padding));
    }
    refresh();
}

void AttentionView::refresh() {
    if (!m_focus.checked()) {
        return m_grid->setContent({});
    }
    const Batch& batch = m_focus.batch();
    const auto attention = std::make_shared<RowAttention>(
        batch, m_focus.currentRow(), static_cast<AttentionKind>(m_kinds->currentIndex()));
    m_title->setText(batch.form == BatchForm::Flat ? tr("ATTENTION")
                                                   : tr("ATTENTION IN ROW %1").arg(m_focus.currentRow()));
    const auto at = [attention, &batch](Cell place, bool) {
        const std::int64_t key = attention->firstCell() + place.column;
        if (!attention->sees(place.row, place.column)) {
            return GridCell{.fill = theme().window, .isHatched = batch.kept[key] == 0};
        }
        const bool isIdle = batch.kept[attention->firstCell() + place.row] == 0;
        return GridCell{.fill =
                            blended(theme().panel,
                                    attention->isAcrossSequences(place.row, place.column) ? theme().error
                                                                                          : theme().accent,
                                    isIdle ? 0.3F : 0.8F)};
    };
    const auto title = [attention, &batch](std::int64_t step) {
        return batch.tokenizer && batch.channels == 0
                   ? tokenText(batch, batch.ids[attention->firstCell() + step])
                   : QString::number(step);
    };
    const int titleRoom = batch.tokenizer ? 58 : 36;
    m_grid->setContent({.size = {attention->side(), attention->side()},
                        .at = at,
                        .rowTitle = title,
                        .columnTitle = title,
                        .readout =
                            [attention](Cell place) {
                                return (attention->sees(place.row, place.column)
                                            ? tr("Step %1 sees step %2")
                                            : tr("Step %1 does not see step %2"))
                                    .arg(place.row)
                                    .arg(place.column);
                            },
                        .rowTitleWidth = titleRoom,
                        .columnTitleHeight = batch.tokenizer ? titleRoom - 8 : 0});
}

} // namespace loupe
