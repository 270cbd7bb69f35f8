#include "ui/widgets/heat_grid.h"

#include "ui/widgets/cell_grid.h"
#include "ui/widgets/colour_bar.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPainter>

namespace loupe {
namespace {

constexpr int kTitleLetterWidth = 6;
constexpr int kWidthWithFigure = 62;

qsizetype longestOf(const QStringList& titles) {
    qsizetype longest = 1;
    for (const QString& title : titles) {
        longest = std::max(longest, title.size());
    }
    return longest;
}

GridCell cellFor(const HeatGrid::Figure& figure, double share, bool withText) {
    GridCell cell{.fill = theme().raised};
    if (figure.isBroken) {
        cell.fill = theme().error;
    } else if (figure.value > 0) {
        cell.fill = findColourMap("viridis").at(share);
    }
    cell.isHatched = !figure.isBroken && std::isnan(figure.value);
    cell.ink = figure.isBroken || figure.value > 0
                   ? QColor(qGray(cell.fill.rgb()) < 140 ? Qt::white : Qt::black)
                   : theme().muted;
    if (withText && !cell.isHatched) {
        cell.lines << (figure.isBroken ? "NaN" : QString::number(figure.value, 'g', 2)) +
                          (figure.isMarked ? " !" : "");
    }
    cell.frame = figure.isMarked ? theme().error : QColor();
    return cell;
}

} // namespace

HeatGrid::HeatGrid(const QString& name) : m_cells(new CellGrid(name)), m_bar(new ColourBar) {
    QFont font = monoFont();
    font.setPixelSize(10);
    m_cells->viewport()->setFont(font);
    m_cells->setFont(font);
    m_bar->setFixedWidth(170);
    setLayout(column({m_cells}, 0));
}

void HeatGrid::showFigures(Figures figures) {
    m_figures = std::move(figures);
    std::vector<double> values;
    for (std::int64_t row = 0; row < m_figures.rows.size(); ++row) {
        for (std::int64_t column = 0; column < m_figures.columns.size(); ++column) {
            if (const double value = m_figures.at({row, column}).value; value > 0 && std::isfinite(value)) {
                values.push_back(value);
            }
        }
    }
    m_bar->setVisible(!values.empty());
    if (!values.empty()) {
        // A few tensors with next to no gradient would otherwise take up most of the scale.
        const auto low = values.begin() + std::ssize(values) / 20;
        std::ranges::nth_element(values, low);
        m_most = std::ranges::max(values);
        m_least = std::clamp(*low, m_most * 1e-4, m_most / 2);
        m_bar->setLogScale(findColourMap("viridis"), m_least, m_most);
    }
    refresh();
}

void HeatGrid::select(Cell cell, std::vector<std::int64_t> columns) {
    if (std::exchange(m_selected, cell) != cell) {
        m_cells->reveal(cell);
    }
    m_selectedColumns = std::move(columns);
    std::ranges::sort(m_selectedColumns);
    m_cells->viewport()->update();
}

void HeatGrid::resizeEvent(QResizeEvent* /*event*/) {
    refresh();
}

void HeatGrid::refresh() {
    constexpr int kRoomForScrollBar = 16;
    const int letters = static_cast<int>(
        std::min<qsizetype>(longestOf(m_figures.rows), std::max(8, width() * 2 / 5 / kTitleLetterWidth)));
    const int titleWidth = letters * kTitleLetterWidth + 18;
    const auto columns = static_cast<int>(std::max<qsizetype>(1, m_figures.columns.size()));
    const int cellWidth = std::clamp((width() - titleWidth - kRoomForScrollBar) / columns, 4, 120);
    const int cellHeight =
        std::clamp((height() - 30) / static_cast<int>(std::max<qsizetype>(1, m_figures.rows.size())), 13, 20);
    const int columnTitleWidth = static_cast<int>(longestOf(m_figures.columns)) * kTitleLetterWidth + 10;
    m_cells->setContent({
        .size = {m_figures.rows.size(), m_figures.columns.size()},
        .cellSize = {cellWidth, cellHeight},
        .at =
            [this, cellWidth](Cell cell, bool withText) {
                const Figure figure = m_figures.at(cell);
                return cellFor(figure, std::log(figure.value / m_least) / std::log(m_most / m_least),
                               withText && cellWidth >= kWidthWithFigure);
            },
        .rowTitle =
            [this, letters](std::int64_t row) {
                const QString& title = m_figures.rows[row];
                return title.size() > letters ? "…" + title.right(letters - 1) : title;
            },
        .columnTitle = [this](std::int64_t column) { return m_figures.columns[column]; },
        .readout = m_figures.readout,
        .rowTitleWidth = titleWidth,
        .columnTitleHeight =
            columnTitleWidth > cellWidth && longestOf(m_figures.columns) > 2 ? columnTitleWidth : 0,
        .overlay = std::bind_front(&HeatGrid::paintSelection, this),
    });
}

void HeatGrid::paintSelection(QPainter& painter, const std::function<QRectF(Cell)>& rectOf) const {
    const Cell last{m_figures.rows.size() - 1, m_figures.columns.size() - 1};
    painter.setBrush(Qt::NoBrush);
    const auto outline = [&](Cell from, Cell to, const QColor& colour) {
        painter.setPen(QPen(colour, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.drawRect(rectOf(from).united(rectOf(to)).adjusted(0, 1, -1, -1));
    };
    for (auto first = m_selectedColumns.begin();
         first != m_selectedColumns.end();) { // one outline for neighbours
        auto end = std::next(first);
        while (end != m_selectedColumns.end() && *end == end[-1] + 1) {
            ++end;
        }
        outline({0, *first}, {last.row, end[-1]}, translucent(theme().text, 0.75F));
        first = end;
    }
    if (m_selected.row >= 0 && m_selected.column >= 0) {
        outline(m_selected, m_selected, Qt::black);
        painter.setPen(Qt::white);
        painter.drawRect(rectOf(m_selected).adjusted(1, 2, -3, -3));
    }
}

} // namespace loupe
