#include "ui/prompt/evidence_view.h"

#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSplitter>

#include <cmath>
#include <numeric>

namespace loupe {
namespace {

/// A special token often outweighs all the words, which would then stay blank. So does the last token before
/// a next one.
float strongestWordIn(std::span<const float> values, const std::vector<bool>& isSpecial, bool skipsLast) {
    values = values.first(values.size() - (skipsLast && values.size() > 1 ? 1 : 0));
    float strongest = 1e-12F;
    for (std::size_t token = 0; token < values.size(); ++token) {
        strongest = std::max(strongest, isSpecial[token] ? 0 : std::abs(values[token]));
    }
    return strongest;
}

} // namespace

EvidenceView::EvidenceView(DecisionFocus& focus)
    : m_focus(focus), m_heading(new ElidedLabel("strong")), m_method(makeComboBox(tr("Method"))),
      m_tokens(new TokenText(tr("Evidence"))), m_remark(makeParagraph({}, "note")),
      m_table(new RecordTable(tr("Strongest tokens"), {{tr("Token")},
                                                       {tr("Place"), RecordColumn::Number, 58},
                                                       {tr("Effect"), RecordColumn::Number, 72}})) {
    for (const char* title : kTokenMethodTitles) {
        m_method->addItem(QString::fromUtf8(title));
    }
    keepChoice(m_method, "method");
    m_table->setMinimumWidth(200);
    QWidget* text = framed(column({row({Grow{m_heading}, m_method}, 12, {12, 8, 12, 0}), Grow{m_tokens},
                                   row({m_remark}, 0, {12, 4, 12, 8})},
                                  0),
                           "panel");
    setLayout(column({makeSplitter("prompt-evidence", Qt::Horizontal, {text, m_table}, {660, 250}, 0)}, 0));
    connect(&focus, &DecisionFocus::changed, this, &EvidenceView::refresh);
    connect(m_method, &QComboBox::activated, this,
            [this](int method) { m_focus.chooseMethod(static_cast<TokenMethod>(method)); });
    connect(m_tokens, &TokenText::pointedAt, this, &EvidenceView::pointedAt);
    connect(m_table, &RecordTable::recordChosen, this,
            [this](std::size_t record) { m_tokens->mark(m_order.at(record)); });
    connect(m_tokens, &TokenText::chosen, this, [this](std::size_t token) {
        if (!m_order.empty()) {
            m_tokens->mark(token);
            m_table->select(std::ranges::find(m_order, token) - m_order.begin());
        }
    });
}

void EvidenceView::refresh() {
    const std::shared_ptr<const TokenAttribution>& found = m_focus.found().attribution;
    const std::vector<float> values = found ? found->attributions : std::vector<float>();
    std::vector<bool> isSpecial;
    for (const TokenId id : m_focus.decision() ? m_focus.decision()->tokens() : std::vector<TokenId>()) {
        isSpecial.push_back(m_focus.model()->tokenizer->vocabulary.controls.contains(id));
    }
    const bool writes = found && m_focus.model()->facts().head == TextHead::NextToken;
    const auto look = [values, isSpecial,
                       scale = strongestWordIn(values, isSpecial, writes)](std::size_t token) {
        const float share = values.empty() ? 0 : std::clamp(values[token] / scale, -1.0F, 1.0F);
        const QColor colour = share > 0 ? seriesColour(0) : theme().error;
        return TokenText::Look{
            blended(theme().panel, colour, (isSpecial[token] ? 0.2F : 0.55F) * std::abs(share)),
            values.empty() || isSpecial[token]};
    };
    const auto readout = [values, texts = m_focus.texts()](std::size_t token) {
        return values.empty() ? QString()
                              : tokenLabel(texts[token]) + QString::asprintf("  %+.3f", values[token]);
    };
    m_tokens->mark(std::nullopt);
    m_tokens->setContent({m_focus.texts(), look, readout});
    m_method->setCurrentIndex(static_cast<int>(m_focus.options().method));
    m_heading->setText(found                 ? tr("What spoke for %1").arg(m_focus.targetName())
                       : m_focus.isWorking() ? tr("Weighing the tokens…")
                       : m_focus.decision()  ? tr("Stopped. Choose a method to start again")
                                             : QString());
    const std::string doubt = found ? doubtAboutSum(*found) : "";
    const char* score = kExplainedScoreNames.at(static_cast<std::size_t>(m_focus.options().score));
    m_remark->setText(!found ? QString()
                      : doubt.empty()
                          ? tr("Teal raises its %1, and red lowers it. Special tokens are grey.").arg(score)
                          : tr("The integral has not converged: these do not add up to the change in "
                               "its %1. Use occlusion.")
                                .arg(score));
    listStrongest(values);
}

void EvidenceView::listStrongest(const std::vector<float>& values) {
    m_order.resize(values.size());
    std::iota(m_order.begin(), m_order.end(), 0);
    std::ranges::stable_sort(m_order, std::greater(), [&](std::size_t token) { return values[token]; });
    m_table->setRecords(
        m_order.size(), [order = m_order, values, texts = m_focus.texts()](std::size_t record, int column) {
            const std::size_t token = order[record];
            return column == 0   ? RecordCell{tokenLabel(texts[token])}
                   : column == 1 ? RecordCell{QString::number(token), static_cast<double>(token)}
                                 : RecordCell{QString::asprintf("%+.3f", values[token]), values[token]};
        });
}

} // namespace loupe
