#include "core/chat/chat_template.h"

#include "core/base/text.h"
#include "core/tokenizer/side_files.h"

namespace loupe {
namespace {

constexpr std::size_t kMostTemplateBytes = 1 << 20;

/// Templates read a model's reasoning under two names, and data sets write it under three.
OrderedJson withReasoningNamed(OrderedJson messages) {
    for (OrderedJson& message : messages) {
        for (const char* name : {"reasoning_content", "thinking", "reasoning"}) {
            if (message.contains(name) && !message[name].is_null()) {
                const OrderedJson reasoning = message[name];
                OrderedJson named{{"thinking", reasoning}};
                named.update(message);
                named["reasoning_content"] = reasoning;
                message = std::move(named);
                break;
            }
        }
    }
    return messages;
}

/// Of a list of parts, the first that has one.
std::string textOf(const OrderedJson& message) {
    const OrderedJson content = message.value("content", OrderedJson());
    for (const OrderedJson& part : content) {
        if (part.is_string()) {
            return part;
        }
        if (part.contains("text") && part["text"].is_string()) {
            return part["text"];
        }
    }
    return {};
}

std::map<std::string, std::string> templatesInConfig(const ConfigView& config) {
    const Json& stated = config["chat_template"];
    if (stated.is_string()) {
        return {{"default", stated}};
    }
    std::map<std::string, std::string> named;
    for (const auto& [key, entry] : stated.items()) {
        const Json& name = stated.is_object() ? Json(key) : member(entry, "name");
        const Json& text = stated.is_object() ? entry : member(entry, "template");
        if (!name.is_string() || !text.is_string()) {
            throw config.unsupported("chat_template", "It takes a text, or a list of named ones.");
        }
        named[name] = text;
    }
    return named;
}

} // namespace

Conversation Conversation::upTo(std::size_t count) const {
    return {OrderedJson(messages.begin(), messages.begin() + static_cast<std::ptrdiff_t>(count)), variables};
}

ChatTemplate::ChatTemplate(const std::map<std::string, std::string>& sources,
                           const std::map<std::string, std::string>& specialTokens, Path file)
    : m_specialTokens(specialTokens.begin(), specialTokens.end()), m_file(std::move(file)) {
    for (const auto& [name, source] : sources) {
        if (source.size() > kMostTemplateBytes) {
            throw Error("its chat template is past the limit of " + formatBytes(kMostTemplateBytes),
                        "Check that it is the right file.", m_file);
        }
        if (name == "default" || name == "tool_use") {
            m_templates[name] = std::make_shared<const jinja::Block>(
                blaming(m_file, [text = &source] { return jinja::parseTemplate(*text); }));
        }
    }
    if (!m_templates.contains("default")) {
        throw Error("none of its chat templates is named \"default\"", "Give one that name.", m_file);
    }
}

std::optional<ChatTemplate> ChatTemplate::open(const Path& folder) {
    Path file = folder / "chat_template.jinja";
    std::map<std::string, std::string> sources;
    if (isFile(file)) {
        sources["default"] = readTextFile(file);
        if (const Path forTools = folder / "additional_chat_templates/tool_use.jinja"; isFile(forTools)) {
            sources["tool_use"] = readTextFile(forTools);
        }
    }
    for (const char* name : {"tokenizer_config.json", "chat_template.json"}) {
        if (sources.empty()) {
            file = folder / name;
            sources = blaming(file, [&] { return templatesInConfig(readConfigView(file)); });
        }
    }
    if (sources.empty()) {
        return std::nullopt;
    }
    return ChatTemplate(sources, SideFiles(folder).namedSpecialTokens(), file);
}

jinja::Rendered ChatTemplate::render(const Conversation& conversation, Ending ending) const {
    jinja::Rendered rendered = renderAsItIs(conversation, ending);
    refuseUnreadContent(conversation, rendered.text);
    return rendered;
}

/// Some templates read only texts, and some only lists of parts. They leave the other form out in silence.
/// A missing text alone does not show that, since templates also rewrite what they are given.
void ChatTemplate::refuseUnreadContent(const Conversation& conversation, std::string_view text) const {
    const auto first = std::ranges::find_if(conversation.messages, [](const OrderedJson& message) {
        return message["role"] == "user" && !textOf(message).empty();
    });
    if (first == conversation.messages.end() || contains(text, trimmed(textOf(*first)))) {
        return;
    }
    const std::string word = "Probe0fContent";
    const bool hasParts = (*first)["content"].is_array();
    const auto showsWord = [&](bool asPart) {
        Conversation probe = conversation;
        probe.messages[first - conversation.messages.begin()]["content"] =
            asPart ? OrderedJson::array({{{"type", "text"}, {"text", word}}}) : OrderedJson(word);
        try {
            return contains(renderAsItIs(probe, Ending::AsItIs).text, word);
        } catch (const Error&) { // it takes no content of this form
            return false;
        }
    };
    if (!showsWord(hasParts) && showsWord(!hasParts)) {
        throw Error("the chat template leaves out what the user says",
                    hasParts ? "Write each content as a text, and not as a list of parts."
                             : R"(Write each content as a list of parts: [{"type": "text", "text": "…"}].)",
                    m_file);
    }
}

jinja::Rendered ChatTemplate::renderAsItIs(const Conversation& conversation, Ending ending) const {
    return blaming(m_file, [&] {
        std::map<std::string, jinja::Value> variables = m_specialTokens;
        variables["tools"] = variables["documents"] = nullptr;
        for (const auto& [name, value] : conversation.variables.items()) {
            variables[name] = jinja::Value::fromJson(value);
        }
        variables["messages"] = jinja::Value::fromJson(withReasoningNamed(conversation.messages));
        variables["add_generation_prompt"] = ending == Ending::OpeningAnswer;
        const bool isForTools = !variables["tools"].isNone() && m_templates.contains("tool_use");
        return jinja::render(*m_templates.at(isForTools ? "tool_use" : "default"), variables);
    });
}

Error lacksChatTemplate(const Path& folder) {
    return Error("its tokenizer has no chat template",
                 "Use the model's instruction-tuned version, or put a chat_template.jinja into its folder.",
                 folder);
}

} // namespace loupe
