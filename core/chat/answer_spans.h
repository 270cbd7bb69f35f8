#pragma once

#include "core/chat/chat_template.h"

namespace loupe {

/// A conversation as its template writes it, and where the assistant's words stand.
struct RenderedChat {
    std::string text;
    /// In bytes and in order. The token that closes a turn may lie just after one.
    std::vector<std::pair<std::size_t, std::size_t>> answers;
    /// By the template's own {% generation %} blocks.
    bool isMarked = false;
};

/// The first `promptMessages` have no answer, whoever says them.
RenderedChat renderWithAnswers(const ChatTemplate& chat, const Conversation& conversation,
                               std::size_t promptMessages);

/// What the template writes after an answer, such as "<|im_end|>\n".
std::string closingOfAnswers(const ChatTemplate& chat);

} // namespace loupe
