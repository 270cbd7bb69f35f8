#include "ui/batch/tokens_view.h"

#include "core/image/qt/value_colours.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSplitter>

#include <unordered_map>

namespace loupe {
namespace {

QCheckBox* makeLayerBox(const QString& title, const QString& meaning, bool isOn) {
    auto* box = new QCheckBox(title);
    box->setToolTip(meaning);
    box->setChecked(isOn);
    return box;
}

bool isLayerOn(const QCheckBox* box) {
    return !box->isHidden() && box->isChecked();
}

QString numberTitle(std::int64_t index) {
    return QString::number(index);
}

} // namespace

TokensView::TokensView(BatchFocus& focus)
    : m_focus(focus), m_ids(makeLayerBox(tr("Ids"), tr("Numbers in place of text"), false)),
      m_padding(makeLayerBox(tr("Padding"), tr("Hatch the cells that pad the rows"), true)),
      m_mask(makeLayerBox(tr("Mask"), tr("Fill the cells that are kept"), true)),
      m_labels(makeLayerBox(tr("Labels"), tr("Under each token, after an arrow"), true)),
      m_positions(makeLayerBox(tr("Positions"), tr("Under each token, after an @"), true)),
      m_search(new FilterBox(tr("Find a token or an id"))), m_found(makeLabel({}, "muted")),
      m_grid(new CellGrid(tr("Tokens"))), m_features(new CellGrid(tr("Features"))), m_scale(new ColourBar),
      m_featuresTitle(makeLabel({}, "section")) {
    keepChoice(m_ids, "shows-ids");
    m_search->keepAs("search");
    m_features->setFitted(true);
    m_scale->setFixedWidth(220);
    m_featuresPane =
        framed(column({row({m_featuresTitle, Stretch{}, m_scale}, 8, {12, 6, 12, 0}), Grow{m_features}}, 0),
               "panel");
    QLabel* legend = makeParagraph(
        tr("Filled: kept. Hatched: padding. Red frame: a fault. Click a row's number to select it; F fits."),
        "note");
    setLayout(
        column({framed(column({row({Grow{m_search}, m_found}),
                               row({m_ids, m_padding, m_mask, m_labels, m_positions, Stretch{}}, 9)},
                              8, {12, 8, 12, 2}),
                       "panel"),
                Grow{makeSplitter("batch-features", Qt::Vertical, {m_grid, m_featuresPane}, {200, 300})},
                framed(row({legend}, 0, {12, 4, 12, 6}), "panel")},
               0));
    for (const QCheckBox* layer : {m_ids, m_padding, m_mask, m_labels, m_positions}) {
        connect(layer, &QCheckBox::toggled, this, &TokensView::showTokens);
    }
    connect(&focus, &BatchFocus::batchChanged, this, &TokensView::showTokens);
    connect(&focus, &BatchFocus::selectionChanged, this, [this](std::int64_t first) {
        if (const std::int64_t row = first < 0 ? m_focus.currentRow() : m_focus.batch().rowOf(first);
            !m_grid->underMouse() && !m_grid->hasFocus()) {
            m_grid->reveal({row, first < 0 ? -1 : first - m_focus.batch().starts[row]});
        }
        m_grid->viewport()->update();
        showFeatures();
    });
    connect(m_search, &FilterBox::patternChanged, this, &TokensView::selectMatches);
    connect(
        &focus, &BatchFocus::batchChanged, this,
        [this] {
            if (!m_search->text().isEmpty()) {
                selectMatches();
            }
        },
        Qt::QueuedConnection); // once every view has the new batch
    connect(m_grid, &CellGrid::chosen, &focus, &BatchFocus::selectBlock);
    connect(m_grid, &CellGrid::pointedAt, this, &TokensView::pointedAt);
    connect(m_features, &CellGrid::pointedAt, this, &TokensView::pointedAt);
}

void TokensView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        showTokens();
    }
}

QStringList TokensView::linesOf(std::int64_t cell) const {
    const Batch& batch = m_focus.batch();
    const auto spelt = [&](std::int64_t id, bool isToken) {
        return isToken && !isLayerOn(m_ids) ? tokenText(batch, id) : QString::number(id);
    };
    QStringList lines{batch.channels == 0 ? spelt(batch.ids[cell], true) : QString()};
    if (isLayerOn(m_labels)) {
        lines << (batch.labels[cell] == batch.ignoredLabel
                      ? QString::number(batch.ignoredLabel)
                      : QChar(0x2192) + spelt(batch.labels[cell], m_focus.checked()->labelsAreTokens));
    }
    if (isLayerOn(m_positions)) {
        lines << '@' + QString::number(batch.positions[cell]);
    }
    return lines;
}

void TokensView::showTokens() {
    showFeatures();
    if (!m_focus.checked()) {
        return m_grid->setContent({});
    }
    const Batch& batch = m_focus.batch();
    m_ids->setVisible(batch.tokenizer && batch.channels == 0);
    m_search->setVisible(batch.channels == 0);
    m_labels->setVisible(!batch.labels.empty());
    m_positions->setVisible(!batch.positions.empty());
    const int notes = (isLayerOn(m_labels) ? 1 : 0) + (isLayerOn(m_positions) ? 1 : 0);
    const auto at = [this, &batch, hatches = m_padding->isChecked(), fills = m_mask->isChecked(),
                     kept = blended(theme().panel, theme().accent, 0.2F)](Cell place, bool withText) {
        if (place.column >= batch.widthOf(place.row)) {
            return GridCell{.isAbsent = true};
        }
        const std::int64_t cell = batch.starts[place.row] + place.column;
        const bool isHidden = fills && batch.kept[cell] == 0;
        return GridCell{.fill = !fills     ? theme().raised
                                : isHidden ? theme().window
                                           : kept,
                        .isHatched = hatches && m_focus.checked()->isPadding[cell] != 0,
                        .isSelected = m_focus.isSelected(cell),
                        .frame = m_focus.findingColour(cell),
                        .ink = isHidden ? theme().muted : theme().text,
                        .lines = withText ? linesOf(cell) : QStringList()};
    };
    m_grid->setContent({.size = {batch.rows(), batch.width()},
                        .cellSize = {tokenWidth(batch, font()), 28 + (14 * notes)},
                        .at = at,
                        .rowTitle = numberTitle,
                        .columnTitle = numberTitle,
                        .readout = [this](Cell place) { return m_focus.describePlace(place); }});
}

void TokensView::selectMatches() {
    m_found->clear();
    if (!m_focus.checked() || m_focus.batch().channels > 0) {
        return;
    }
    const Batch& batch = m_focus.batch();
    const QRegularExpression pattern(m_search->pattern(), QRegularExpression::CaseInsensitiveOption);
    const std::optional<std::int64_t> typedId = parseInteger(m_search->text().trimmed().toStdString());
    std::unordered_map<std::int64_t, bool> matches;
    std::vector<CellRun> runs;
    for (std::int64_t cell = 0; cell < batch.cells() && !pattern.pattern().isEmpty(); ++cell) {
        const auto [known, isNew] = matches.try_emplace(batch.ids[cell], batch.ids[cell] == typedId);
        if (isNew && batch.tokenizer && pattern.match(shown(batch.spell(known->first))).hasMatch()) {
            known->second = true;
        }
        if (known->second) {
            runs.push_back({cell, cell + 1});
        }
    }
    m_focus.select(runs);
    m_found->setText(pattern.pattern().isEmpty() ? QString()
                                                 : shown(formatCount(std::ssize(runs), "match", "matches")));
}

void TokensView::showFeatures() {
    m_featuresPane->setVisible(m_focus.checked() && m_focus.batch().channels > 0);
    if (m_featuresPane->isHidden()) {
        return m_features->setContent({});
    }
    const Batch& batch = m_focus.batch();
    const std::int64_t first = batch.starts[m_focus.currentRow()];
    const std::int64_t steps = batch.widthOf(m_focus.currentRow());
    float largest = std::numeric_limits<float>::min();
    for (const float value :
         std::span(batch.features).subspan(first * batch.channels, steps * batch.channels)) {
        largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    }
    const ValueColours colours(-largest, largest, ValueScale::Linear, theme().dark);
    m_scale->setScale(colours.map(), -largest, largest, false);
    m_featuresTitle->setText(tr("FEATURES OF ROW %1, CHANNELS BY STEPS").arg(m_focus.currentRow()));
    const auto valueAt = [&batch, first](Cell place) {
        return batch.features[((first + place.column) * batch.channels) + place.row];
    };
    m_features->setContent(
        {.size = {batch.channels, steps},
         .cellSize = {40, 28},
         .at =
             [=, &batch](Cell place, bool) {
                 return GridCell{.fill = colours.at(valueAt(place)),
                                 .isHatched = batch.holdsPad(first + place.column)};
             },
         .rowTitle = numberTitle,
         .columnTitle = numberTitle,
         .readout =
             [=](Cell place) {
                 return tr("Step %1, channel %2: %3").arg(place.column).arg(place.row).arg(valueAt(place));
             }});
}

} // namespace loupe
