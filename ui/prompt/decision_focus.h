#pragma once

#include "ui/prompt/prompt_session.h"

namespace loupe {

/// The decision that is being explained, and what has been found out about it. All the views share it.
class DecisionFocus final : public QObject {
    Q_OBJECT

public:
    struct Found {
        std::shared_ptr<const DecisionInside> inside;
        std::shared_ptr<const TokenAttribution> attribution; ///< it comes later
    };

    explicit DecisionFocus(JobRunner& runner);

    /// Without a decision, every view is empty.
    void choose(std::shared_ptr<const NamedTextModel> model, std::optional<Decision> decision);
    void chooseTarget(std::int64_t target);
    void chooseMethod(TokenMethod method);

    const std::shared_ptr<const NamedTextModel>& model() const { return m_model; }
    /// With its target, once that is known.
    const std::optional<Decision>& decision() const { return m_decision; }
    TokenMethodOptions options() const;
    const Found& found() const { return m_found; }
    bool isWorking() const { return m_work.isRunning(); }
    /// What each of the decision's tokens adds to its text.
    const std::vector<std::string>& texts() const { return m_texts; }
    /// In quotation marks.
    QString targetName() const;

signals:
    void changed();
    void failed(const loupe::Error& error);

private:
    void start();

    std::shared_ptr<const NamedTextModel> m_model;
    std::optional<Decision> m_decision;
    std::optional<TokenMethod> m_chosenMethod;
    std::vector<std::string> m_texts;
    Found m_found;
    Job m_work;
};

/// A class's name, or a token's label.
QString outcomeLabel(const NamedTextModel& model, std::int64_t outcome);
/// "12.5%", or a regression's value.
QString outcomeFigure(const Outcome& outcome);

} // namespace loupe
