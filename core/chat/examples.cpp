#include "core/chat/examples.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/text/input/text_file.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::string_view kChatFields = "messages conversations conversation chat dialog";
constexpr std::string_view kAnswerFields = "completion response output answer";
constexpr std::string_view kSecondTextFields = "text_pair text_b text2 sentence2 hypothesis";
constexpr auto* kExampleAdvice =
    R"(Write records such as {"messages": [{"role": "user", "content": "…"}]}, )"
    R"({"prompt": "…", "completion": "…"} or {"instruction": "…", "output": "…"}.)";

/// A record's fields, with those that were taken.
class ExampleFields {
public:
    explicit ExampleFields(const OrderedJson& record) : m_record(record) {}

    /// The first of these names that it has, in any letter case. Null if it has none.
    const OrderedJson& take(std::string_view names) {
        static const OrderedJson kNone;
        for (const std::string_view name : split(names, " ")) {
            for (const auto& [key, value] : m_record.items()) {
                if (!value.is_null() && lowerCase(key) == name) {
                    m_taken.insert(key);
                    return value;
                }
            }
        }
        return kNone;
    }

    /// A number stands for its digits, as the answer to a sum does.
    std::optional<std::string> text(std::string_view names) {
        const OrderedJson& value = take(names);
        if (value.is_structured() || value.is_boolean()) {
            throw Error(fmt::format("its {} is not text", split(names, " ").front()), kExampleAdvice);
        }
        return value.is_null() ? std::nullopt
                               : std::optional(value.is_string() ? value.get<std::string>() : value.dump());
    }

    void addUntaken(std::set<std::string>& names) const {
        for (const auto& [key, value] : m_record.items()) {
            if (!value.empty() && !m_taken.contains(key) && !isOneOf(key, "id idx index uuid")) {
                names.insert(key);
            }
        }
    }

private:
    const OrderedJson& m_record;
    std::set<std::string> m_taken;
};

/// ShareGPT has "from" and "value", and its own names for the roles.
OrderedJson messageOf(OrderedJson message) {
    if (message.is_object() && !message.contains("role") && message.contains("from") &&
        message.contains("value")) {
        message = {{"role", message["from"]}, {"content", message["value"]}};
    }
    if (!message.is_object() || !message.contains("role") || !message["role"].is_string()) {
        throw Error("a message has no role", kExampleAdvice);
    }
    if (message.value("content", OrderedJson()).is_null() &&
        message.value("tool_calls", OrderedJson()).empty()) {
        throw Error("a message has no content", kExampleAdvice);
    }
    const std::string role = lowerCase(message["role"].get<std::string>());
    if (isOneOf(role, "human gpt bot model user assistant system tool")) {
        message["role"] = role == "human" ? "user" : isOneOf(role, "gpt bot model") ? "assistant" : role;
    }
    return message;
}

void addMessages(const OrderedJson& messages, Conversation& conversation) {
    if (!messages.is_array() || messages.empty()) {
        throw Error("its messages are no list of messages", kExampleAdvice);
    }
    for (const OrderedJson& message : messages) {
        conversation.messages.push_back(messageOf(message));
    }
}

OrderedJson parseOrdered(std::string_view text, const std::string& what) {
    constexpr int kDeepestRecord = 64;
    const auto refuseDepth = [&](int depth, OrderedJson::parse_event_t, const OrderedJson&) {
        if (depth > kDeepestRecord) {
            throw Error(fmt::format("{} nests deeper than the limit of {} levels", what, kDeepestRecord));
        }
        return true;
    };
    OrderedJson parsed = OrderedJson::parse(text, refuseDepth, /*allow_exceptions=*/false);
    if (parsed.is_discarded()) {
        parseJson(text, what); // which says why
    }
    return parsed;
}

/// As TRL reads them. The tools may be JSON in a string, which keeps a data set's columns alike.
void readVariables(ExampleFields& fields, Conversation& conversation) {
    if (const OrderedJson& settings = fields.take("chat_template_kwargs"); settings.is_object()) {
        conversation.variables = settings;
    }
    for (const char* name : {"tools", "documents"}) {
        const OrderedJson& given = fields.take(name);
        const bool isText = given.is_string() && !trimmed(given.get_ref<const std::string&>()).empty();
        const OrderedJson list = isText ? parseOrdered(given.get<std::string>(), name) : given;
        if (list.is_array() && !list.empty()) {
            conversation.variables[name] = list;
        }
    }
}

bool readChat(ExampleFields& fields, Example& example) {
    if (const OrderedJson& messages = fields.take(kChatFields); !messages.is_null()) {
        addMessages(messages, example.conversation);
        return true;
    }
    const OrderedJson& prompt = fields.take("prompt");
    if (prompt.is_array()) {
        addMessages(prompt, example.conversation);
        example.promptMessages = example.conversation.messages.size();
        if (const OrderedJson& answer = fields.take(kAnswerFields); answer.is_string()) {
            example.conversation.add("assistant", answer);
        } else if (!answer.is_null()) {
            addMessages(answer, example.conversation);
        }
    }
    return prompt.is_array();
}

/// LLaMA-Factory's earlier turns.
void addExchanges(const OrderedJson& history, Conversation& conversation) {
    for (const OrderedJson& exchange : history) {
        if (!exchange.is_array() || exchange.size() != 2 || !exchange[0].is_string() ||
            !exchange[1].is_string()) {
            throw Error("its history is no list of requests with their answers",
                        "Write the turns as messages.");
        }
        conversation.add("user", exchange[0]);
        conversation.add("assistant", exchange[1]);
    }
}

/// Alpaca's and Dolly's fields, or a question with its answer.
bool readInstruction(ExampleFields& fields, Example& example) {
    const std::optional<std::string> request = fields.text("instruction question query");
    if (!request) {
        return false;
    }
    example.form = Example::Form::Instruction;
    const std::string input = fields.text("input context").value_or("");
    example.prompt = trimmed(input).empty() ? *request : *request + "\n\n" + input;
    example.completion = fields.text(kAnswerFields);
    if (const OrderedJson& history = fields.take("history"); history.is_structured() && !history.empty()) {
        addExchanges(history, example.conversation);
        example = {.line = example.line, .conversation = example.asChat()};
    } else if (history.is_string() && !trimmed(history.get<std::string>()).empty()) {
        throw Error("its history is a text, and not a list of turns", "Write the turns as messages.");
    }
    return true;
}

Example exampleOf(const OrderedJson& given, std::size_t line, std::set<std::string>& leftOut) {
    const OrderedJson wrapped = given.is_array() ? OrderedJson{{"messages", given}} : OrderedJson();
    const OrderedJson& record = given.is_array() ? wrapped : given;
    if (!record.is_object()) {
        throw Error("it is no record", kExampleAdvice);
    }
    ExampleFields fields(record);
    Example example{.line = line};
    if (!readChat(fields, example) &&
        (!fields.take("prompt").is_null() || !readInstruction(fields, example))) {
        const std::optional<std::string> prompt = fields.text("prompt input text sentence");
        if (!fields.take(kSecondTextFields).is_null()) {
            throw Error("it is a pair of texts, and pairs are not read", "Give a model that reads one text.");
        }
        if (!prompt) {
            throw Error("it has no field named messages, prompt, instruction or text", kExampleAdvice);
        }
        example = {.form = Example::Form::Completion,
                   .line = line,
                   .prompt = *prompt,
                   .completion = fields.text(kAnswerFields)};
    }
    OrderedJson& messages = example.conversation.messages;
    const std::string system = fields.text("system system_prompt").value_or("");
    if (!system.empty() && (messages.empty() || messages[0]["role"] != "system")) {
        messages.insert(messages.begin(), OrderedJson{{"role", "system"}, {"content", system}});
        example.promptMessages += example.promptMessages > 0 ? 1 : 0;
    }
    readVariables(fields, example.conversation);
    fields.addUntaken(leftOut);
    return example;
}

/// Calls `take(record, number, place)` until it returns false.
template <class Take>
void forEachOrderedRecord(std::string_view text, const Take& take) {
    const std::string_view whole = trimmed(text);
    const std::string_view firstLine = whole.substr(0, whole.find('\n'));
    const bool isOnLines =
        Json::accept(firstLine) && (firstLine.size() < whole.size() || whole.starts_with('{'));
    if (!isOnLines && (whole.starts_with('[') || Json::accept(whole))) {
        const OrderedJson document = parseOrdered(whole, "it");
        const bool isOneRecord = !document.is_array() || (!document.empty() && document[0].contains("role"));
        std::size_t number = 0;
        for (const OrderedJson& record : isOneRecord ? OrderedJson::array({document}) : document) {
            if (!take(record, ++number, "record")) {
                return;
            }
        }
        return;
    }
    bool goesOn = true;
    forEachLine(text, [&](std::string_view line, std::size_t number) {
        if (goesOn && !trimmed(line).empty()) {
            goesOn = take(parseOrdered(line, "line " + std::to_string(number)), number, "line");
        }
    });
}

OrderedJson firstRecordIn(std::string_view text) {
    OrderedJson first;
    try {
        if (trimmed(text).starts_with('{') || trimmed(text).starts_with('[')) {
            forEachOrderedRecord(text, [&](const OrderedJson& record, std::size_t, const char*) {
                first = record;
                return false;
            });
        }
    } catch (const Error&) {
        return {};
    }
    return first;
}

} // namespace

bool Example::hasAnswer() const {
    for (std::size_t place = promptMessages; form == Form::Chat && place < conversation.messages.size();
         ++place) {
        if (conversation.isAssistantAt(place)) {
            return true;
        }
    }
    return completion.has_value();
}

Conversation Example::asChat() const {
    Conversation chat = conversation;
    if (form != Form::Chat) {
        chat.add("user", prompt);
    }
    if (completion) {
        chat.add("assistant", *completion);
    }
    return chat;
}

std::pair<std::string, std::string> Example::asPlainText() const {
    const std::string system =
        conversation.messages.empty() ? "" : conversation.messages[0]["content"].get<std::string>() + "\n\n";
    return {system +
                (form == Form::Instruction ? "### Instruction:\n" + prompt + "\n\n### Response:\n" : prompt),
            completion.value_or("")};
}

std::optional<Example> firstExampleIn(std::string_view text) {
    const OrderedJson record = firstRecordIn(text);
    std::set<std::string> leftOut;
    try {
        return exampleOf(record, 1, leftOut);
    } catch (const Error&) {
        // A chat with a fault is still a chat, and reading it names the fault.
        return record.is_object() && ExampleFields(record).take(kChatFields).is_array()
                   ? std::optional(Example())
                   : std::nullopt;
    }
}

bool firstRecordHas(std::string_view text, std::string_view fields) {
    const OrderedJson record = firstRecordIn(text);
    return record.is_object() && !ExampleFields(record).take(fields).is_null();
}

void forEachExample(std::string_view text, std::set<std::string>& leftOut,
                    const std::function<void(Example)>& take) {
    forEachOrderedRecord(text, [&](const OrderedJson& record, std::size_t number, const char* unit) {
        Example example;
        try {
            example = exampleOf(record, number, leftOut);
        } catch (const Error& error) {
            throw error.reworded(fmt::format("in {} {}, {}", unit, number, error.cause()), error.advice());
        }
        take(std::move(example));
        return true;
    });
}

std::string recordsOfTable(const TextFile& table, std::size_t mostRows) {
    OrderedJson records = OrderedJson::array();
    for (std::size_t row = 0; row < std::min(table.segments, mostRows); ++row) {
        OrderedJson record = OrderedJson::object();
        for (const TextColumn& column : table.columns) {
            record[column.name] = column.texts.front()->verbatim(row);
        }
        records.push_back(std::move(record));
    }
    return records.dump();
}

Error aboutExample(std::size_t line, const Error& error) {
    return error.reworded(fmt::format("for line {} of the input, {}", line, error.cause()), error.advice());
}

} // namespace loupe
