#include "ui/prompt/answer_view.h"

#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSplitter>

#include <cmath>

namespace loupe {

AnswerView::AnswerView(const PromptSession& session, DecisionFocus& focus)
    : m_session(session), m_focus(focus), m_heading(makeLabel({}, "strong")),
      m_legend(new ElidedLabel("note")), m_tokens(new TokenText(tr("Answer"))),
      m_table(new RecordTable(tr("Likeliest"), {{tr("Likeliest")}, {tr("Score"), RecordColumn::Bar, 96}})) {
    m_legend->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_table->setToolTip(tr("Choose one to see what spoke for it"));
    m_table->setMinimumWidth(200);
    QWidget* text =
        framed(column({row({m_heading, Grow{m_legend}}, 12, {12, 8, 12, 0}), Grow{m_tokens}}, 0), "panel");
    setLayout(column({makeSplitter("prompt-answer", Qt::Horizontal, {text, m_table}, {660, 250}, 0)}, 0));
    keepDecision();
    connect(&session, &PromptSession::changed, this, &AnswerView::showResult);
    connect(&focus, &DecisionFocus::changed, this, &AnswerView::showOutcomes);
    connect(m_tokens, &TokenText::chosen, this, &AnswerView::chooseToken);
    connect(m_tokens, &TokenText::pointedAt, this, &AnswerView::pointedAt);
    connect(m_table, &RecordTable::recordChosen, this,
            [this](std::size_t record) { m_focus.chooseTarget(m_outcomes.at(record).index); });
}

void AnswerView::keepDecision() {
    keepChoice(
        this, "token",
        [this] {
            const std::optional<Decision>& decision = m_focus.decision();
            return decision ? Json(decision->place.value_or(std::ssize(decision->written))) : Json();
        },
        [this](const Json& token) {
            const PromptResult& result = m_session.result();
            if (token.get<std::size_t>() <
                (result.writes() ? result.answer.tokens.size() : result.prompt.size())) {
                chooseToken(token);
            }
        });
    keepChoice(
        this, "target",
        [this] {
            return m_focus.decision() && m_focus.decision()->target ? Json(*m_focus.decision()->target)
                                                                    : Json();
        },
        [this](const Json& target) {
            if (!m_focus.decision()) {
                return;
            }
            const TextModelFacts& facts = m_focus.model()->facts();
            if (target >= 0 &&
                target < (facts.scoresTokens() ? facts.vocabularySize : std::ssize(facts.labels))) {
                m_focus.chooseTarget(target);
            }
        });
}

void AnswerView::showResult() {
    const PromptResult& result = m_session.result();
    m_tokens->mark(std::nullopt);
    if (result.prompt.empty()) {
        m_tokens->setContent({});
        return m_focus.choose(result.model, std::nullopt);
    }
    if (result.writes()) {
        showAnswer(result);

        const bool isFirstForced = result.model->facts().lead.size() > 1 && result.answer.tokens.size() > 1;
        return result.isComplete && !result.answer.tokens.empty()
                   ? chooseToken(isFirstForced ? 1 : 0)
                   : m_focus.choose(result.model, std::nullopt);
    }
    const TextModelFacts& facts = result.model->facts();
    const auto look = [model = result.model, ids = result.prompt](std::size_t token) {
        return TokenText::Look{.isMuted = model->tokenizer->vocabulary.controls.contains(ids[token])};
    };
    m_tokens->setContent({result.model->readable(result.prompt), look});
    m_legend->setText(facts.head == TextHead::Classes
                          ? tr("Choose another class on the right to explain that.")
                          : tr("Click a token to explain what is made of it."));
    chooseToken(
        firstMaskIn(result.prompt, facts).value_or(std::min<std::size_t>(1, result.prompt.size() - 1)));
}

void AnswerView::showAnswer(const PromptResult& result) {
    const std::vector<TokenId> ids = result.answerIds();
    const std::vector<std::string> texts = result.model->readable(ids);
    const auto look = [model = result.model, tokens = result.answer.tokens](std::size_t token) {
        const float doubt = 1 - std::exp(tokens[token].logProbability);
        return TokenText::Look{blended(theme().panel, theme().warning, 0.45F * doubt),
                               model->tokenizer->vocabulary.controls.contains(tokens[token].id)};
    };
    const auto readout = [model = result.model, tokens = result.answer.tokens](std::size_t token) {
        return tr("%1 had a probability of %2")
            .arg(outcomeLabel(*model, tokens[token].id),
                 outcomeFigure({.probability = std::exp(tokens[token].logProbability)}));
    };
    const QString ending = m_session.isRunning()      ? " …"
                           : !result.isComplete       ? tr("  (stopped)")
                           : result.answer.isFinished ? QString()
                                                      : tr("  (cut off at the limit)");
    m_tokens->setContent({texts, look, readout, ending});
    m_legend->setText(tr("The stronger the tint, the less sure it was. Click a token to explain it."));
}

void AnswerView::chooseToken(std::size_t token) {
    const PromptResult& result = m_session.result();
    const TextHead head = result.model->facts().head;
    Decision decision{result.prompt};
    if (head == TextHead::NextToken) {
        decision.written = result.answerIds();
        decision.target = decision.written.at(token);
        decision.written.resize(token);
    } else if (head != TextHead::Classes) {
        decision.place = token;
    } else if (m_focus.decision() && m_focus.model() == result.model &&
               m_focus.decision()->prompt == result.prompt) {
        return; // a classifier has one decision, whichever token is clicked
    }

    m_tokens->mark(head == TextHead::Classes ? std::nullopt : std::optional(token));
    m_focus.choose(result.model, decision);
}

void AnswerView::showOutcomes() {
    const auto& inside = m_focus.found().inside;
    const bool writes = m_session.result().writes();
    m_outcomes = inside ? inside->layers.back().likeliest : std::vector<Outcome>();
    if (inside && std::ranges::count(m_outcomes, inside->layers.back().target.index, &Outcome::index) == 0) {
        m_outcomes.push_back(inside->layers.back().target);
    }
    m_table->setRecords(m_outcomes.size(), [model = m_focus.model(), all = m_outcomes](std::size_t record,
                                                                                       int column) {
        const Outcome& outcome = all[record];
        return column == 0 ? RecordCell{outcomeLabel(*model, outcome.index)}
                           : RecordCell{outcomeFigure(outcome),
                                        std::isnan(outcome.probability) ? outcome.logit : outcome.probability,
                                        outcome.probability};
    });
    if (inside) {
        const auto target = std::ranges::find(m_outcomes, m_focus.decision()->target, &Outcome::index);
        m_table->select(std::min<std::size_t>(target - m_outcomes.begin(), m_outcomes.size() - 1));
    }
    m_heading->setText(writes   ? tr("Answer")
                       : inside ? outcomeLabel(*m_focus.model(), m_outcomes.front().index) + "  " +
                                      outcomeFigure(m_outcomes.front())
                                : QString("…"));
}

} // namespace loupe
