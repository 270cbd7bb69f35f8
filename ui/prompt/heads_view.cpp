#include "ui/prompt/heads_view.h"

#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <cmath>

namespace loupe {
namespace {

constexpr int kTokenTitleRoom = 88;
constexpr int kLongestTokenTitle = 12;

QString shortTokenLabel(const std::string& text) {
    const QString label = tokenLabel(text);
    return label.size() > kLongestTokenTitle ? label.left(kLongestTokenTitle - 1) + "…" : label;
}

/// Keeps the choice where it is still there.
void listChoices(QComboBox& box, const QStringList& titles) {
    if (box.count() != titles.size()) {
        box.clear();
        box.addItems(titles);
    }
}

} // namespace

HeadsView::HeadsView(DecisionFocus& focus, JobRunner& runner)
    : m_focus(focus), m_layer(makeComboBox(tr("Layer"))), m_head(makeComboBox(tr("Head"))),
      m_note(new ElidedLabel("note")), m_grid(new CellGrid(tr("Attention"))),
      m_work(runner, {.failed = [this](const Error& error) { emit failed(error); }}) {
    setLayout(column(
        {framed(column({row({m_layer, m_head, Grow{m_note}}, 8, {12, 8, 12, 4}), Grow{m_grid}}, 0), "panel")},
        0));
    for (QComboBox* box : {m_layer, m_head}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        connect(box, &QComboBox::activated, this, &HeadsView::refresh);
    }
    keepChoice(m_layer, "layer");
    keepChoice(m_head, "head");
    connect(&focus, &DecisionFocus::changed, this, &HeadsView::followFocus);
    connect(m_grid, &CellGrid::pointedAt, this, &HeadsView::pointedAt);
    connect(
        m_grid, &CellGrid::chosen, this,
        [this](Cell, Cell cell) {
            if (m_head->currentIndex() == 0 && cell.column < 0) {
                m_head->setCurrentIndex(static_cast<int>(cell.row) + 1);
                refresh();
            }
        },
        Qt::QueuedConnection);
}

void HeadsView::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void HeadsView::followFocus() {
    if (std::exchange(m_shown, m_focus.found().inside) == m_shown) {
        return;
    }
    if (m_shown) {
        QStringList layers;
        QStringList heads{tr("Every head")};
        while (layers.size() < m_shown->attention.shape[0]) {
            layers << tr("Layer %1").arg(layers.size());
        }
        while (heads.size() <= m_shown->attention.shape[1]) {
            heads << tr("Head %1").arg(heads.size() - 1);
        }
        listChoices(*m_layer, layers);
        listChoices(*m_head, heads);
    }
    refresh();
}

void HeadsView::refresh() {
    m_work.abandon();
    m_grid->setContent({});
    m_note->clear();
    if (!m_shown || !isVisible()) {
        return;
    }
    const std::int64_t layer = m_layer->currentIndex();
    if (m_head->currentIndex() == 0) {
        QStringList heads;
        while (heads.size() + 1 < m_head->count()) {
            heads << m_head->itemText(static_cast<int>(heads.size()) + 1);
        }
        m_note->setText(tr("Where the deciding token looks. Click a head's name for all its rows."));
        return showWeights({m_shown, &m_shown->attention}, layer * heads.size(), heads);
    }
    m_note->setText(tr("Each row looks at the columns, and adds up to 1."));
    m_work.start(
        [model = m_focus.model()->model, decision = *m_focus.decision(),
         choice = AttentionChoice{true, layer, m_head->currentIndex() - 1}](const Progress& progress) {
            return std::make_shared<const FloatArray>(model->attention(decision, choice, progress));
        },
        [this](const std::shared_ptr<const FloatArray>& weights) {
            showWeights(weights, 0, queryLabels(weights->shape[2]));
        });
}

/// After an encoder they are the decoder's steps: its own first tokens, and then what it has written.
QStringList HeadsView::queryLabels(std::int64_t count) const {
    const std::vector<std::string>& texts = m_focus.texts();
    const TextModelFacts& facts = m_focus.model()->facts();
    std::span<const std::string> own = texts;
    if (facts.form == TextForm::EncoderDecoder) {
        own = facts.head == TextHead::Classes ? own.first(own.size() - 1)
                                              : own.last(m_focus.decision()->written.size());
    }
    QStringList labels(count - std::ssize(own), tr("(start)"));
    std::ranges::transform(own, std::back_inserter(labels), shortTokenLabel);
    return labels;
}

void HeadsView::showWeights(const std::shared_ptr<const FloatArray>& weights, std::int64_t first,
                            const QStringList& rows) {
    const std::int64_t keys = weights->shape.back();
    const auto weightAt = [=](Cell cell) {
        return weights->values[((first + cell.row) * keys) + cell.column];
    };
    QStringList columns;
    std::ranges::transform(m_focus.texts(), std::back_inserter(columns), shortTokenLabel);
    const int side = std::clamp(static_cast<int>((width() - kTokenTitleRoom - 24) / keys), 15, 26);
    m_grid->setContent({
        .size = {rows.size(), keys},
        .cellSize = {side, side},
        // By the root, since the first token takes most of many heads' weight.
        .at =
            [=](Cell cell, bool) {
                return GridCell{.fill = blended(theme().window, theme().accent, std::sqrt(weightAt(cell)))};
            },
        .rowTitle = [rows](std::int64_t row) { return rows[row]; },
        .columnTitle = [columns](std::int64_t column) { return columns[column]; },
        .readout =
            [=](Cell cell) {
                return tr("%1 gives %2 a weight of %3")
                    .arg(rows[cell.row], columns[cell.column], QString::number(weightAt(cell), 'f', 3));
            },
        .rowTitleWidth = kTokenTitleRoom,
        .columnTitleHeight = kTokenTitleRoom,
    });
}

} // namespace loupe
