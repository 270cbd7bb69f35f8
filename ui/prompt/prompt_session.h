#pragma once

#include "core/jobs/text/attribute_job.h"
#include "ui/shell/session.h"

namespace loupe {

inline constexpr int kMostAnswerTokens = 16'384;

struct PromptRequest {
    std::string model;
    std::string adapter;
    std::string text;
    /// What the text leaves out of the file that it came from.
    std::string textRemark;
    std::string system;
    /// Where the model has a chat template.
    bool wantsChat = true;
    /// What the user and the model said before, in turn.
    std::vector<std::string> history;
    std::int64_t maxTokens = 128;
};

/// A model, with what it made of the text.
struct PromptResult {
    PromptRequest request;
    std::shared_ptr<const NamedTextModel> model;
    std::optional<ChatTemplate> chat;
    Prompt prompt; ///< empty if there is no text
    Generated answer;
    bool isComplete = false;
    std::vector<std::string> warnings;
    std::optional<Error> failure;

    bool writes() const { return model && model->facts().head == TextHead::NextToken; }
    bool isChat() const { return chat && request.wantsChat; }
    std::vector<TokenId> answerIds() const;
};

/// Loads the model, and has it answer. The answer is shown as it grows.
class PromptSession final : public Session<PromptRequest, PromptResult> {
public:
    explicit PromptSession(JobRunner& runner);

    /// A model, its adapter, and a file whose first text becomes the prompt.
    void open(const std::string& model, const std::string& adapter, const std::string& textFile);
};

} // namespace loupe
