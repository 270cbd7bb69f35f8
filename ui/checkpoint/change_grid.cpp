#include "ui/checkpoint/change_grid.h"

#include "core/image/qt/picture_file.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/heat_grid.h"
#include "ui/widgets/parts.h"

namespace loupe {

ChangeGrid::ChangeGrid() : m_heat(new HeatGrid(tr("Modules by layer"))) {
    setProperty("surface", "panel");
    auto* title = new ElidedLabel("muted");
    title->setText(tr("Relative L2 change of each module, by layer"));
    setLayout(column({row({Grow{title}, m_heat->colourBar()}, 8, {12, 6, 12, 0}), Grow{m_heat}}, 0));
    connect(&m_heat->cells(), &CellGrid::pointedAt, this, &ChangeGrid::pointedAt);
    connect(&m_heat->cells(), &CellGrid::chosen, this, [this](Cell, Cell cell) {
        if (cell.column >= 0 && m_grid.at(cell.row, cell.column) >= 0) {
            emit changeChosen(m_grid.at(cell.row, cell.column));
        }
    });
}

bool ChangeGrid::showDiff(const std::shared_ptr<const Diff>& diff) {
    if (std::exchange(m_diff, diff) == diff) {
        return !m_grid.modules.empty();
    }
    m_grid = diff ? layerGridOf(*diff) : LayerGrid();
    HeatGrid::Figures figures;
    for (const std::string& module : m_grid.modules) {
        figures.rows << shown(module);
    }
    for (std::int64_t layer = 0; layer < m_grid.layerCount; ++layer) {
        figures.columns << QString::number(layer);
    }
    figures.at = [this](Cell cell) -> HeatGrid::Figure {
        const std::int64_t change = m_grid.at(cell.row, cell.column);
        if (change < 0) {
            return {};
        }
        const Distance& distance = m_diff->changes[change].distance;
        return {distance.relativeL2(), distance.nonFiniteChanges > 0};
    };
    figures.readout = [this](Cell cell) {
        const std::int64_t change = m_grid.at(cell.row, cell.column);
        return change < 0 ? QString()
                          : tr("%1   relative L2 change %2")
                                .arg(shown(m_diff->changes[change].name()),
                                     shown(formatNumber(m_diff->changes[change].distance.relativeL2())));
    };
    m_heat->showFigures(std::move(figures));
    return !m_grid.modules.empty();
}

void ChangeGrid::mark(std::int64_t change) {
    const auto found = change < 0 ? m_grid.cells.end() : std::ranges::find(m_grid.cells, change);
    const std::int64_t place = found - m_grid.cells.begin();
    m_heat->select(found == m_grid.cells.end() ? Cell{-1, -1}
                                               : Cell{place / m_grid.layerCount, place % m_grid.layerCount});
}

std::string ChangeGrid::picture() {
    return encodePng(grab().toImage());
}

} // namespace loupe
