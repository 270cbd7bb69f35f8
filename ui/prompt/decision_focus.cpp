#include "ui/prompt/decision_focus.h"

#include "ui/widgets/parts.h"

#include <cmath>

namespace loupe {

DecisionFocus::DecisionFocus(JobRunner& runner)
    : m_work(runner, {.failed =
                          [this](const Error& error) {
                              emit changed();
                              emit failed(error);
                          },
                      .cancelled = [this] { emit changed(); }}) {}

void DecisionFocus::choose(std::shared_ptr<const NamedTextModel> model, std::optional<Decision> decision) {
    m_model = std::move(model);
    m_decision = std::move(decision);
    m_texts = m_decision ? m_model->readable(m_decision->tokens()) : std::vector<std::string>();
    m_found = {};
    start();
}

void DecisionFocus::chooseTarget(std::int64_t target) {
    if (m_decision && std::exchange(m_decision->target, target) != target) {
        m_found.attribution.reset();
        start();
    }
}

void DecisionFocus::chooseMethod(TokenMethod method) {
    m_chosenMethod = method;
    m_found.attribution.reset();
    start();
}

/// A decoder's norms make it jump just beside a baseline of zeros, where the integral hardly converges.
TokenMethodOptions DecisionFocus::options() const {
    const bool isEncoder = !m_model || m_model->facts().form == TextForm::Encoder;
    const bool scoresTokens = m_model && m_model->facts().scoresTokens();
    return {m_chosenMethod.value_or(isEncoder ? TokenMethod::IntegratedGradients : TokenMethod::Occlusion),
            scoresTokens ? ExplainedScore::LogProbability : ExplainedScore::Logit};
}

QString DecisionFocus::targetName() const {
    return m_decision && m_decision->target ? "“" + outcomeLabel(*m_model, *m_decision->target) + "”"
                                            : QString();
}

void DecisionFocus::start() {
    m_work.abandon();
    if (m_decision) {
        const auto take = [this](const Found& found) {
            m_found = found;
            m_decision->target = found.inside->layers.back().target.index;
            emit changed();
        };
        m_work.startInParts(
            [model = m_model->model, decision = *m_decision, options = options()](const Progress& progress,
                                                                                  const auto& deliver) {
                Found found{std::make_shared<const DecisionInside>(model->lookInside(decision, progress))};
                deliver(found);
                found.attribution =
                    std::make_shared<const TokenAttribution>(model->attribute(decision, options, progress));
                return found;
            },
            take, take);
    }
    emit changed();
}

QString outcomeLabel(const NamedTextModel& model, std::int64_t outcome) {
    return model.facts().scoresTokens() ? tokenLabel(model.nameOf(outcome)) : shown(model.nameOf(outcome));
}

QString outcomeFigure(const Outcome& outcome) {
    if (std::isnan(outcome.probability)) {
        return QString::number(outcome.logit, 'g', 4);
    }
    return outcome.probability < 0.0005F ? "<0.1%" : QString("%1%").arg(100 * outcome.probability, 0, 'f', 1);
}

} // namespace loupe
