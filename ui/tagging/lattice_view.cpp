#include "ui/tagging/lattice_view.h"

#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPen>

#include <set>

namespace loupe {
namespace {

constexpr std::size_t kMostTagsShownUnasked = 11;

} // namespace

LatticeView::LatticeView(TaggingFocus& focus)
    : m_focus(focus), m_values(makeComboBox(tr("Values"))), m_allTags(new QCheckBox(tr("Unlikely tags too"))),
      m_unpin(new QPushButton(tr("Unpin"))), m_verdict(makeParagraph()), m_grid(new CellGrid(tr("Lattice"))) {
    setProperty("surface", "panel");
    m_values->addItems({tr("Marginals"), tr("Emissions")});
    setLayout(
        column({row({m_values, m_allTags, Grow{m_verdict}, m_unpin}, 10, {12, 6, 12, 0}), Grow{m_grid}}, 0));
    keepChoice(m_values, "lattice-values");
    keepChoice(m_allTags, "shows-unlikely-tags");
    connect(&focus, &TaggingFocus::sentenceChanged, this, &LatticeView::refresh);
    connect(m_values, &QComboBox::activated, this, &LatticeView::refresh);
    connect(m_allTags, &QCheckBox::toggled, this, &LatticeView::refresh);
    connect(m_unpin, &QPushButton::clicked, &focus, &TaggingFocus::clearPins);
    connect(m_grid, &CellGrid::chosen, this, [this](Cell from, Cell to) {
        if (from == to && to.column >= 0) {
            m_focus.togglePin(to.column, m_rows.at(to.row));
        }
    });
}

QString LatticeView::verdict() const {
    const Lattice& lattice = m_focus.lattice();
    if (lattice.paths.empty()) {
        return m_focus.pins().empty() ? QString() : tr("No path is possible with these pins.");
    }
    if (!m_focus.pins().empty()) {
        return tr("Pinning costs %1 in score. The model gives it a probability of %2%.")
            .arg(lattice.cost, 0, 'f', 2)
            .arg(100 * lattice.probabilityOfPins, 0, 'g', 3);
    }
    const auto percent = [&](const ScoredPath& path) {
        return QString::number(100 * std::exp(path.score - lattice.logPartition), 'f', 1);
    };
    return tr("Best path %1%%2. Click a cell to pin its tag.")
        .arg(percent(lattice.paths[0]), lattice.paths.size() > 1
                                            ? tr(", dashed runner-up %1%").arg(percent(lattice.paths[1]))
                                            : QString());
}

/// The rows stay put while pins change, so that the next click finds them.
void LatticeView::chooseRows() {
    constexpr double kLeastMarginal = 0.005;
    const TaggedText& tagged = m_focus.tagged();
    const Lattice& lattice = m_focus.lattice();
    const std::span<const TagId> gold = tagged.of(tagged.gold, m_focus.sentence());
    std::set<TagId> rows(gold.begin(), gold.end());
    rows.insert(m_rows.begin(), m_focus.pins().empty() ? m_rows.begin() : m_rows.end());
    for (const ScoredPath& path : lattice.paths) {
        rows.insert(path.tags.begin(), path.tags.end());
    }
    for (std::size_t at = 0; at < lattice.marginals.size(); ++at) {
        if (lattice.marginals[at] > kLeastMarginal || m_allTags->isChecked() || m_allTags->isHidden()) {
            rows.insert(static_cast<TagId>(at % tagged.tags.size()));
        }
    }
    m_rows.assign(rows.begin(), rows.end());
}

GridCell LatticeView::lookOf(Cell place, bool withText, std::pair<float, float> range) const {
    const TaggedText& tagged = m_focus.tagged();
    const std::size_t at = (place.column * tagged.tags.size()) + m_rows[place.row];
    const bool showsMarginals = m_values->currentIndex() == 0;
    const std::vector<double>& marginals = m_focus.lattice().marginals;
    const auto value = static_cast<float>(!showsMarginals     ? tagged.emissionsOf(m_focus.sentence())[at]
                                          : marginals.empty() ? 0
                                                              : marginals[at]);
    const float share = showsMarginals
                            ? std::sqrt(value)
                            : std::clamp((value - range.first) / (range.second - range.first), 0.0F, 1.0F);
    const auto pin = m_focus.pins().find(place.column);
    const bool isGold = tagged.hasGoldAt(m_focus.sentence(), place.column) &&
                        tagged.of(tagged.gold, m_focus.sentence())[place.column] == m_rows[place.row];
    GridCell cell{.fill = blended(theme().window, theme().accent, 0.55F * share),
                  .isSelected = pin != m_focus.pins().end() && pin->second == m_rows[place.row],
                  .frame = isGold ? theme().warning : QColor(),
                  .ink = theme().text};
    if (withText && (!showsMarginals || value >= 0.005)) {
        cell.lines << QString::number(value, 'f', showsMarginals ? 2 : 1);
    }
    return cell;
}

void LatticeView::paintPaths(QPainter& painter, const std::function<QRectF(Cell)>& rectOf) const {
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<ScoredPath>& paths = m_focus.lattice().paths;
    const QRectF visible = painter.clipBoundingRect();
    for (std::size_t rank = paths.size(); rank-- > 0;) {
        painter.setPen(QPen(rank == 0 ? theme().text : theme().muted, rank == 0 ? 2 : 1.5,
                            rank == 0 ? Qt::SolidLine : Qt::DashLine, Qt::RoundCap));
        const auto cellAt = [&](std::int64_t step) {
            return rectOf({std::ranges::lower_bound(m_rows, paths[rank].tags[step]) - m_rows.begin(), step})
                .adjusted(0, 0, -2, -2);
        };
        for (std::int64_t step = 1; step < std::ssize(paths[rank].tags); ++step) {
            const QRectF from = cellAt(step - 1);
            const QRectF to = cellAt(step);
            const QPointF clear(from.width() > 36 ? 15 : 0, 0); // of the numbers
            if (to.right() > visible.left() && from.left() < visible.right()) {
                painter.drawLine(from.center() + clear, to.center() - clear);
            }
        }
    }
}

void LatticeView::refresh() {
    m_verdict->setText(verdict());
    m_unpin->setVisible(!m_focus.pins().empty());
    if (m_focus.lattice().paths.empty() && m_focus.pins().empty()) {
        return m_grid->setContent({});
    }
    const TaggedText& tagged = m_focus.tagged();
    const std::int64_t sentence = m_focus.sentence();
    m_allTags->setVisible(tagged.tags.size() > kMostTagsShownUnasked);
    chooseRows();
    std::pair range(0.0F, 1e-6F);
    for (const float score : tagged.emissionsOf(sentence)) {
        range = std::abs(score) < 1000
                    ? std::pair(std::min(range.first, score), std::max(range.second, score))
                    : range;
    }
    const auto tagName = [this, &tagged](std::int64_t row) { return shown(tagged.tags[m_rows[row]].name); };
    const auto word = [&tagged, sentence](std::int64_t step) {
        return shown(tagged.textOf(sentence, step, step + 1));
    };
    const auto readout = [=, this, &tagged](Cell place) {
        const std::size_t at = (place.column * tagged.tags.size()) + m_rows[place.row];
        const std::vector<double>& marginals = m_focus.lattice().marginals;
        return tr("%1 as %2: emission %3, marginal %4")
                   .arg(word(place.column), tagName(place.row))
                   .arg(tagged.emissionsOf(sentence)[at], 0, 'f', 2)
                   .arg(marginals.empty() ? 0 : marginals[at], 0, 'g', 3) +
               (lookOf(place, false, range).frame.isValid() ? tr(". The frame marks the gold tag.")
                                                            : QString());
    };
    m_grid->setContent(
        {.size = {std::ssize(m_rows), tagged.lengthOf(sentence)},
         .cellSize = {58, 22},
         .at = [this, range](Cell place, bool withText) { return lookOf(place, withText, range); },
         .rowTitle = tagName,
         .columnTitle = word,
         .readout = readout,
         .rowTitleWidth = 76,
         .overlay = std::bind_front(&LatticeView::paintPaths, this)});
}

} // namespace loupe
