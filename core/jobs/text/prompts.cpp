#include "core/jobs/text/prompts.h"

#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/chat/answer_spans.h"
#include "core/chat/examples.h"
#include "core/checkpoint/model_type.h"
#include "core/text/input/workbook.h"

namespace loupe {
namespace {

bool isTabbed(const std::vector<std::string_view>& lines) {
    const auto hasTab = [](std::string_view line) { return contains(trimmed(line), "\t"); };
    return std::ranges::any_of(lines, hasTab) && std::ranges::all_of(lines, [&](std::string_view line) {
               return hasTab(line) || trimmed(line).empty();
           });
}

class PromptReader {
public:
    PromptReader(const TextModel& model, const ChatOptions& options, const std::string& prefix,
                 std::string name)
        : m_model(model), m_options(options), m_prefix(checkedUtf8(prefix)), m_read{std::move(name)} {}

    ReadPrompts fromLines(const TextFile& file) && {
        const std::vector<std::string_view> lines = linesOf(file);
        if (m_model.facts().head == TextHead::Classes && isTabbed(lines)) {
            throw Error(
                "each line has a tab, as if it held a label or a second text",
                "Give one text on each line, or a .tsv with a column named text. Pairs are not read.");
        }
        for (const std::string_view line : lines) {
            add({.form = Example::Form::Completion,
                 .line = m_read.texts.size() + 1,
                 .prompt = std::string(line)});
        }
        return std::move(m_read);
    }

    ReadPrompts fromRecords(std::string_view text, const Progress& progress) && {
        std::set<std::string> leftOut;
        forEachExample(text, leftOut, [&](const Example& example) {
            progress.throwIfCancelled();
            add(example);
        });
        if (m_answered > 0) {
            m_read.warnings.push_back(formatCount(m_answered, "record ends", "records end") +
                                      " with an answer, which the model is not shown.");
        }
        if (!leftOut.empty()) {
            m_read.warnings.push_back(
                fmt::format("Not part of the prompts: {}.", listNames({leftOut.begin(), leftOut.end()}, 8)));
        }
        return std::move(m_read);
    }

    ReadPrompts fromTable(const TextFile& table, const Progress& progress) && {
        if (!table.hasNames) {
            throw Error("no column is named prompt, instruction or text",
                        "Add a header row. To give whole lines, name the file .txt.");
        }
        m_read.warnings = table.warnings;
        return std::move(*this).fromRecords(recordsOfTable(table), progress);
    }

private:
    bool usesTemplate(const Example& example) {
        const bool isNeeded =
            example.form == Example::Form::Chat || m_options.isChat || !m_options.system.empty();
        if (!isNeeded && example.form == Example::Form::Completion) {
            return false;
        }
        if (!std::exchange(m_hasLookedForTemplate, true)) {
            m_read.chat = chatTemplateOf(m_model.source());
        }
        if (isNeeded && !m_read.chat) {
            throw lacksChatTemplate(m_model.source().tokenizerFolder());
        }
        return m_read.chat.has_value();
    }

    Conversation questionIn(const Example& example) {
        Conversation chat = example.asChat();
        const bool writes = m_model.facts().head == TextHead::NextToken;
        if (writes && example.hasAnswer() && chat.isAssistantAt(chat.messages.size() - 1)) {
            chat = chat.upTo(example.promptMessages > 0 ? example.promptMessages : chat.messages.size() - 1);
            ++m_answered;
        }
        if (chat.messages.empty()) {
            throw Error("there is nothing to answer", "Begin the chat with a message of the user's.");
        }
        if (OrderedJson& said = chat.messages.back()["content"]; said.is_string()) {
            said = m_prefix + said.get<std::string>();
        }
        if (!m_options.system.empty() && chat.messages[0]["role"] != "system") {
            chat.messages.insert(chat.messages.begin(),
                                 OrderedJson{{"role", "system"}, {"content", checkedUtf8(m_options.system)}});
        }
        return chat;
    }

    void add(const Example& example) {
        PromptText text{example.prompt};
        std::string summary = example.prompt;
        const bool isEmpty = example.form != Example::Form::Chat && trimmed(example.prompt).empty();
        if (!isEmpty && usesTemplate(example)) {
            try {
                const Conversation chat = questionIn(example);
                text = renderedFor(m_model, *m_read.chat, chat);
                const OrderedJson& said = chat.messages.back()["content"];
                summary = said.is_string() ? said.get<std::string>() : said.dump();
            } catch (const Error& error) {
                throw aboutExample(example.line, error);
            }
        } else if (!isEmpty) {
            m_answered += example.completion ? 1 : 0;
            text.text =
                m_model.facts().form == TextForm::Decoder ? example.asPlainText().first : example.prompt;
        }
        text.line = example.line;
        m_read.texts.push_back(std::move(text));
        m_read.summaries.push_back(std::move(summary));
    }

    const TextModel& m_model;
    const ChatOptions& m_options;
    std::string m_prefix;
    ReadPrompts m_read;
    bool m_hasLookedForTemplate = false;
    std::int64_t m_answered = 0;
};

} // namespace

void bindChatOptions(ChatOptions& options, OptionTable& table) {
    table.flag("--chat", options.isChat, "Give each line as the user's message, through the chat template");
    table.text("--system", options.system, "TEXT", "A system message before each chat; it implies --chat");
}

ReadPrompts readPrompts(TextSource source, const TextModel& model, const ChatOptions& options,
                        const std::string& prefix, const Progress& progress) {
    return blaming(source.name, [&] {
        if (!source.content) {
            source.content = readWholeFile(source.name, kMostTextBytes);
        }
        refuseOtherFormat(*source.content);
        PromptReader reader(model, options, prefix, source.name);
        const std::string suffix = suffixOf(source.name);
        if (isOneOf(suffix, ".csv .tsv .xlsx")) {
            source.columns.candidates = {"prompt", "instruction", "question", "query", "text", "sentence"};
            return std::move(reader).fromTable(readText(source, progress), progress);
        }
        if (!isWorkbook(*source.content)) {
            const std::string text = decodedText(*source.content);
            if (!trimmed(text).empty() && (suffix.starts_with(".json") || firstExampleIn(text) ||
                                           firstRecordHas(text, "text sentence1 premise"))) {
                return std::move(reader).fromRecords(text, progress);
            }
        }
        source.format = TextFormat::Lines;
        return std::move(reader).fromLines(readText(source, progress));
    });
}

std::optional<ChatTemplate> chatTemplateOf(const TextModelSource& source) {
    std::optional<ChatTemplate> own =
        source.adapter.empty() ? std::nullopt : ChatTemplate::open(folderOfModel(source.adapter));
    return own ? own : ChatTemplate::open(folderOfModel(source.model));
}

PromptText renderedFor(const TextModel& model, const ChatTemplate& chat, const Conversation& conversation) {
    using enum ChatTemplate::Ending;
    return {
        chat.render(conversation, model.facts().head == TextHead::NextToken ? OpeningAnswer : AsItIs).text,
        /*isRendered=*/true, /*line=*/1};
}

std::vector<std::string> checkStopping(const TextModel& model, const ChatTemplate& chat,
                                       const Progress& progress) {
    const std::string closing(trimmed(closingOfAnswers(chat)));
    const Prompt tokens = model.promptsFor({{closing, /*isRendered=*/true}}, std::nullopt, progress).front();
    if (tokens.empty() || std::ranges::find_first_of(tokens, model.facts().ends) != tokens.end()) {
        return {};
    }
    return {fmt::format(
        "The chat template closes an answer with {}, at which generation does not stop.{}", inQuotes(closing),
        tokens.size() == 1 ? fmt::format(" Add {} to eos_token_id in generation_config.json.", tokens.front())
                           : "")};
}

} // namespace loupe
