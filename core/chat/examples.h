#pragma once

#include "core/base/progress.h"
#include "core/chat/chat_template.h"

#include <set>

namespace loupe {

struct TextFile;

/// One record of a fine-tuning set, or of a set of prompts.
struct Example {
    enum class Form {
        Chat,        ///< messages, or a prompt and a completion that are lists of them
        Completion,  ///< a text, and the text that goes on from it
        Instruction, ///< a request and its answer, which have yet to be given a format
    };

    Form form = Form::Chat;
    std::size_t line = 0; ///< in a document of records, its number
    /// A Chat's messages. The other forms have at most the system's here.
    Conversation conversation;
    /// So many messages are the prompt, and are not trained whoever says them.
    std::size_t promptMessages = 0;
    std::string prompt;
    std::optional<std::string> completion;

    /// Whether it says what the model should write.
    bool hasAnswer() const;
    /// As messages, whatever its form.
    Conversation asChat() const;
    /// As a prompt and its completion. An instruction stands under headings. Not for a Chat.
    std::pair<std::string, std::string> asPlainText() const;
};

/// The first record, if the text is JSON lines or a JSON list and that has the fields of an example.
std::optional<Example> firstExampleIn(std::string_view text);
/// Whether the first record has one of these fields, which are parted by spaces.
bool firstRecordHas(std::string_view text, std::string_view fields);

/// Throws, naming the line, for a record that is no example. The fields that were not read are added to
/// `leftOut`.
void forEachExample(std::string_view text, std::set<std::string>& leftOut,
                    const std::function<void(Example)>& take);

/// A JSON list with a record for each row.
std::string recordsOfTable(const TextFile& table, std::size_t mostRows = SIZE_MAX);

/// The error as one about a record, though it may name the template's file.
Error aboutExample(std::size_t line, const Error& error);

} // namespace loupe
