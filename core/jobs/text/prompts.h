#pragma once

#include "core/chat/chat_template.h"
#include "core/generation/text_model.h"
#include "core/jobs/options.h"
#include "core/text/input/text_file.h"

namespace loupe {

/// How lines become prompts.
struct ChatOptions {
    bool isChat = false;
    std::string system;

    bool operator==(const ChatOptions&) const = default;
};

void bindChatOptions(ChatOptions& options, OptionTable& table);

struct ReadPrompts {
    std::string name; ///< of the file
    std::vector<PromptText> texts;
    /// For each, the line itself or the last thing that the user said.
    std::vector<std::string> summaries;
    std::optional<ChatTemplate> chat; ///< if one was used
    std::vector<std::string> warnings;
};

/// A prompt for each line, also for an empty one; or for each record of chats, prompts or instructions.
/// `prefix` goes before what the user says in a chat. Before plain text it is the engine that puts it.
ReadPrompts readPrompts(TextSource source, const TextModel& model, const ChatOptions& options,
                        const std::string& prefix, const Progress& progress);

/// The adapter's, or else the model's. None if neither has one.
std::optional<ChatTemplate> chatTemplateOf(const TextModelSource& source);
/// A classifier reads the conversation as it is, and a model that writes is asked to answer it.
PromptText renderedFor(const TextModel& model, const ChatTemplate& chat, const Conversation& conversation);

/// Warnings about what would keep the model from stopping after its answer.
std::vector<std::string> checkStopping(const TextModel& model, const ChatTemplate& chat,
                                       const Progress& progress);

} // namespace loupe
