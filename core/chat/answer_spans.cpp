#include "core/chat/answer_spans.h"

#include "core/base/text.h"

namespace loupe {
namespace {

using enum ChatTemplate::Ending;

/// Stands for an answer. It is for private use, and so in no template.
constexpr std::string_view kStandInAnswer = "\U0010FFFD";

std::size_t commonPrefixOf(std::string_view first, std::string_view second) {
    return std::ranges::mismatch(first, second).in1 - first.begin();
}

/// The text that changes when a stand-in takes the message's place. Comparing ever longer beginnings would
/// not do: templates drop the reasoning of earlier turns, and move the system's message to the last.
std::optional<std::pair<std::size_t, std::size_t>>
spanThatDiffers(const ChatTemplate& chat, Conversation changed, std::size_t place, std::string_view text) {
    const bool hasParts = changed.messages[place].value("content", OrderedJson()).is_array();
    changed.messages[place] = {{"role", "assistant"}, {"content", kStandInAnswer}};
    if (hasParts) {
        changed.messages[place]["content"] =
            OrderedJson::array({{{"type", "text"}, {"text", kStandInAnswer}}});
    }
    std::string other;
    try {
        other = chat.render(changed, AsItIs).text;
    } catch (const Error&) { // as when a tool's result no longer follows its call
        return std::nullopt;
    }
    if (!contains(other, kStandInAnswer)) {
        return std::nullopt;
    }
    const std::size_t begin = commonPrefixOf(text, other);
    const std::string_view rest = text.substr(begin);
    const auto end = std::mismatch(rest.rbegin(), rest.rend(), other.rbegin(), other.rend()).first;
    return std::pair(begin, begin + (rest.rend() - end));
}

/// Where the model would start to write this message. None if the whole does not begin as its prompt does.
std::optional<std::size_t> endOfPrompt(const ChatTemplate& chat, const Conversation& conversation,
                                       std::size_t place, std::string_view text) {
    if (place == 0) {
        return std::nullopt;
    }
    const std::string prompt = chat.render(conversation.upTo(place), OpeningAnswer).text;
    return text.starts_with(prompt) ? std::optional(prompt.size()) : std::nullopt;
}

std::pair<std::size_t, std::size_t> spanOfAnswer(const ChatTemplate& chat, const Conversation& conversation,
                                                 std::size_t place, std::string_view text) {
    const std::optional<std::size_t> opened = endOfPrompt(chat, conversation, place, text);
    if (auto span = spanThatDiffers(chat, conversation, place, text)) {
        // The model also writes what the template puts before its words, such as an empty <think> block. But
        // a template that opens no answer leaves the turn's heading there.
        const bool isInWords = opened && *opened >= span->first && *opened <= span->second;
        const bool isBeforeWords = opened && *opened < span->first;
        if (isInWords ||
            (isBeforeWords && chat.render(conversation.upTo(place), AsItIs).text.size() != *opened)) {
            span->first = *opened;
        }
        return *span;
    }
    const std::string soFar = chat.render(conversation.upTo(place + 1), AsItIs).text;
    if (!opened || commonPrefixOf(text, soFar) <= *opened) {
        throw Error("the chat template does not show where an answer stands",
                    "Put {% generation %} and {% endgeneration %} around what the assistant says.",
                    chat.file());
    }
    return {*opened, *opened + trimmed(text.substr(*opened, commonPrefixOf(text, soFar) - *opened)).size()};
}

/// Of the answers that the template has marked.
void dropWeightless(const Conversation& conversation, std::size_t promptMessages, RenderedChat& rendered) {
    std::vector<bool> isTrained;
    for (std::size_t place = promptMessages; place < conversation.messages.size(); ++place) {
        if (conversation.isAssistantAt(place)) {
            isTrained.push_back(conversation.isTrainedAt(place));
        }
    }
    if (std::ranges::count(isTrained, false) == 0) {
        return;
    }
    if (isTrained.size() != rendered.answers.size()) {
        throw Error("an answer has a weight of 0, and the chat template does not mark each answer once",
                    "Give the turns up to that answer as the record's prompt.");
    }
    const auto marked = std::exchange(rendered.answers, {});
    for (std::size_t answer = 0; answer < marked.size(); ++answer) {
        if (isTrained[answer]) {
            rendered.answers.push_back(marked[answer]);
        }
    }
}

} // namespace

RenderedChat renderWithAnswers(const ChatTemplate& chat, const Conversation& conversation,
                               std::size_t promptMessages) {
    jinja::Rendered whole = chat.render(conversation, AsItIs);
    RenderedChat rendered{.text = std::move(whole.text), .isMarked = !whole.generated.empty()};
    if (rendered.isMarked) {
        const std::size_t ofPrompt =
            promptMessages == 0 ? 0 : chat.render(conversation.upTo(promptMessages), AsItIs).generated.size();
        rendered.answers.assign(whole.generated.begin() + std::min(ofPrompt, whole.generated.size()),
                                whole.generated.end());
        dropWeightless(conversation, promptMessages, rendered);
        return rendered;
    }
    for (std::size_t place = promptMessages; place < conversation.messages.size(); ++place) {
        if (conversation.isTrainedAt(place)) {
            rendered.answers.push_back(spanOfAnswer(chat, conversation, place, rendered.text));
        }
    }
    return rendered;
}

std::string closingOfAnswers(const ChatTemplate& chat) {
    Conversation conversation;
    conversation.add("user", "Hello");
    conversation.add("assistant", std::string(kStandInAnswer));
    try {
        const std::string text = chat.render(conversation, AsItIs).text;
        const std::size_t answer = text.rfind(kStandInAnswer);
        return answer == std::string::npos ? "" : text.substr(answer + kStandInAnswer.size());
    } catch (const Error&) { // it asks for more than this conversation has
        return {};
    }
}

} // namespace loupe
