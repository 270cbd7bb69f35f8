#include "ui/batch/layouts_view.h"

#include "core/batch/layouts.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

QString listedBriefly(const char* name, const Integers& values) {
    constexpr std::size_t kMostListed = 24;
    return shown(fmt::format("{} [{}{}]", name,
                             fmt::join(std::span(values).first(std::min(values.size(), kMostListed)), ", "),
                             values.size() > kMostListed ? ", …" : ""));
}

QLayout* layoutHeading(const QString& title, QLabel* caption) {
    return column({makeLabel(title, "section"), caption}, 2, {12, 10, 12, 0});
}

} // namespace

LayoutsView::LayoutsView(BatchFocus& focus)
    : m_focus(focus), m_padded(new CellGrid(tr("Padded"))),
      m_packed{new CellGrid(tr("PackedSequence")), makeParagraph({}, "note")},
      m_flat{new CellGrid(tr("Flat")), makeParagraph({}, "note")} {
    setLayout(column({framed(
        column({layoutHeading(tr("PADDED"), makeParagraph(tr("A row for each sequence."), "note")),
                Grow{m_padded},
                layoutHeading(tr("PACKEDSEQUENCE: STEP BY STEP, THE LONGEST ROW FIRST"), m_packed.caption),
                m_packed.grid, layoutHeading(tr("FLAT: ROW AFTER ROW"), m_flat.caption), m_flat.grid},
               0),
        "panel")}));
    connect(m_padded, &CellGrid::chosen, &focus, &BatchFocus::selectBlock);
    connect(m_padded, &CellGrid::pointedAt, this, &LayoutsView::pointedAt);
    connectStrip(m_packed);
    connectStrip(m_flat);
    connect(&focus, &BatchFocus::selectionChanged, m_padded->viewport(), qOverload<>(&QWidget::update));
    connect(&focus, &BatchFocus::batchChanged, this, [this] {
        m_isStale = true;
        for (CellGrid* grid : {m_padded, m_packed.grid, m_flat.grid}) {
            grid->setContent({});
        }
        refresh();
    });
}

void LayoutsView::connectStrip(const Strip& strip) {
    strip.grid->setFixedHeight(66);
    connect(strip.grid, &CellGrid::pointedAt, this, &LayoutsView::pointedAt);
    connect(strip.grid, &CellGrid::chosen, this, [this, &strip](Cell from, Cell to, bool adds) {
        std::vector<CellRun> runs;
        for (std::int64_t place = std::max<std::int64_t>(0, std::min(from.column, to.column));
             place <= std::max(from.column, to.column); ++place) {
            runs.push_back({strip.cells[place], strip.cells[place] + 1});
        }
        m_focus.select(runs, adds);
    });
    connect(&m_focus, &BatchFocus::selectionChanged, this, [this, &strip] {
        const auto selected =
            m_isStale ? strip.cells.end()
                      : std::ranges::find_if(strip.cells, std::bind_front(&BatchFocus::isSelected, &m_focus));
        if (selected != strip.cells.end() && !strip.grid->hasFocus()) {
            strip.grid->reveal({0, selected - strip.cells.begin()});
        }
        strip.grid->viewport()->update();
    });
}

void LayoutsView::showEvent(QShowEvent* /*event*/) {
    refresh();
}

GridCell LayoutsView::lookOf(std::int64_t cell, bool withText) const {
    const Batch& batch = m_focus.batch();
    const bool isKept = batch.kept[cell] != 0;
    const std::int64_t row = batch.rowOf(cell);
    GridCell look{.fill = isKept ? blended(theme().panel, seriesColour(row), 0.3F) : theme().window,
                  .isHatched = !isKept,
                  .isSelected = m_focus.isSelected(cell),
                  .ink = theme().text};
    if (withText && isKept) {
        look.lines << (batch.channels == 0 ? tokenText(batch, batch.ids[cell]) : QString::number(row));
    }
    return look;
}

void LayoutsView::showStrip(const Strip& strip, const QSize& cellSize) {
    const auto at = [this, &strip](Cell place, bool withText) {
        GridCell look = lookOf(strip.cells[place.column], withText);
        look.startsGroup = std::ranges::binary_search(strip.groupStarts, place.column);
        return look;
    };
    strip.grid->setContent(
        {.size = {1, std::ssize(strip.cells)},
         .cellSize = cellSize,
         .at = at,
         .columnTitle = [](std::int64_t place) { return QString::number(place); },
         .readout = [this, &strip](Cell place) { return m_focus.describeCell(strip.cells[place.column]); }});
}

void LayoutsView::refresh() {
    if (!isVisible() || !m_focus.checked() || !std::exchange(m_isStale, false)) {
        return;
    }
    const Batch& batch = m_focus.batch();
    FlatCells flat = keptCells(batch, {});
    const PackedOrder order = packedOrder(flat.lengths);
    m_packed.cells = gathered(flat.cells, order.flatIndices);
    m_packed.groupStarts = offsetsOf(order.batchSizes);
    m_packed.caption->setText(listedBriefly("batch_sizes", order.batchSizes) + '\n' +
                              listedBriefly("sorted_indices", order.sortedIndices));
    m_flat.cells = std::move(flat.cells);
    m_flat.groupStarts = offsetsOf(flat.lengths);
    m_flat.caption->setText(listedBriefly("offsets", m_flat.groupStarts));

    const QSize cellSize(tokenWidth(batch, font()), 28);
    const auto number = [](std::int64_t index) { return QString::number(index); };
    m_padded->setContent({.size = {batch.rows(), batch.width()},
                          .cellSize = cellSize,
                          .at =
                              [this, &batch](Cell place, bool withText) {
                                  return place.column < batch.widthOf(place.row)
                                             ? lookOf(batch.starts[place.row] + place.column, withText)
                                             : GridCell{.fill = theme().window, .isHatched = true};
                              },
                          .rowTitle = number,
                          .columnTitle = number,
                          .readout = [this](Cell place) { return m_focus.describePlace(place); }});
    showStrip(m_packed, cellSize);
    showStrip(m_flat, cellSize);
}

} // namespace loupe
