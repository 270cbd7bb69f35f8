#pragma once

#include "core/base/file.h"
#include "core/chat/jinja/renderer.h"

namespace loupe {

using OrderedJson = jinja::OrderedJson;

struct Conversation {
    OrderedJson messages = OrderedJson::array();
    /// What else the template is given, such as tools or enable_thinking.
    OrderedJson variables = OrderedJson::object();

    void add(const char* role, const std::string& content) {
        messages.push_back({{"role", role}, {"content", content}});
    }
    bool isAssistantAt(std::size_t place) const { return messages[place]["role"] == "assistant"; }
    /// OpenAI's format gives an answer that is not to be learnt a weight of 0.
    bool isTrainedAt(std::size_t place) const {
        return isAssistantAt(place) && messages[place].value("weight", OrderedJson()) != 0;
    }
    /// Its first messages.
    Conversation upTo(std::size_t count) const;
};

/// A tokenizer's chat template, rendered as transformers' apply_chat_template() does. Threads may share it.
class ChatTemplate {
public:
    enum class Ending { AsItIs, OpeningAnswer };

    /// `sources` are by name: "default", and perhaps "tool_use".
    ChatTemplate(const std::map<std::string, std::string>& sources,
                 const std::map<std::string, std::string>& specialTokens, Path file);

    /// None if the tokenizer in this folder has no template.
    static std::optional<ChatTemplate> open(const Path& folder);

    const Path& file() const { return m_file; }
    /// Throws if the template drops what the messages say, for the form in which they say it.
    jinja::Rendered render(const Conversation& conversation, Ending ending) const;

private:
    jinja::Rendered renderAsItIs(const Conversation& conversation, Ending ending) const;
    void refuseUnreadContent(const Conversation& conversation, std::string_view text) const;

    std::map<std::string, std::shared_ptr<const jinja::Block>> m_templates;
    std::map<std::string, jinja::Value> m_specialTokens;
    Path m_file;
};

Error lacksChatTemplate(const Path& folder);

} // namespace loupe
