#include "ui/prompt/layers_view.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <cmath>

namespace loupe {

LayersView::LayersView(const DecisionFocus& focus)
    : m_focus(focus), m_note(new ElidedLabel("note")), m_grid(new CellGrid(tr("Layers"))) {
    setLayout(column({framed(column({row({m_note}, 0, {12, 10, 12, 4}), Grow{m_grid}}, 0), "panel")}, 0));
    connect(&focus, &DecisionFocus::changed, this, &LayersView::refresh);
    connect(m_grid, &CellGrid::pointedAt, this, &LayersView::pointedAt);
}

void LayersView::resizeEvent(QResizeEvent* /*event*/) {
    refresh();
}

void LayersView::refresh() {
    constexpr int kLayerTitleWidth = 76;
    const std::shared_ptr<const DecisionInside> inside = m_focus.found().inside;
    m_note->setText(inside
                        ? tr("Each layer's output, read through the model's head; the last layer first. The "
                             "framed cell is %1.")
                              .arg(m_focus.targetName())
                        : QString());
    if (!inside) {
        return m_grid->setContent({});
    }
    const std::int64_t layers = std::ssize(inside->layers);
    const std::int64_t ranks = std::ssize(inside->layers.back().likeliest);
    const auto at = [=, model = m_focus.model()](Cell cell, bool) {
        const LayerReading& layer = inside->layers[layers - 1 - cell.row];
        const bool isTarget = cell.column == ranks;
        const Outcome& outcome = isTarget ? layer.target : layer.likeliest[cell.column];
        const QString name = isTarget ? tr("no. %1").arg(shown(formatCount(layer.targetRank)))
                                      : outcomeLabel(*model, outcome.index);
        const float share = std::isnan(outcome.probability) ? 0 : outcome.probability;
        return GridCell{.fill = blended(theme().window, theme().accent, 0.5F * share),
                        .startsGroup = isTarget,
                        .frame = !isTarget && outcome.index == layer.target.index ? theme().accent : QColor(),
                        .ink = theme().text,
                        .lines = {name + "  " + outcomeFigure(outcome)}};
    };
    m_grid->setContent({
        .size = {layers, ranks + 1},
        .cellSize = {std::clamp((width() - kLayerTitleWidth - 24) / static_cast<int>(ranks + 1), 110, 190),
                     24},
        .at = at,
        .rowTitle = [layers](std::int64_t row) { return tr("Layer %1").arg(layers - 1 - row); },
        .columnTitle =
            [ranks, target = m_focus.targetName()](std::int64_t column) {
                return column == ranks ? target : tr("No. %1").arg(column + 1);
            },
        .readout = [at](Cell cell) { return at(cell, true).lines.front(); },
        .rowTitleWidth = kLayerTitleWidth,
    });
}

} // namespace loupe
