#pragma once

#include "core/text/tokens/unicode.h"

#include <span>

namespace loupe {

/// One of sacreBLEU's tokenizers.
struct Tokenizer {
    std::string_view id;
    std::string_view summary;
    /// Changes the text itself, as by decoding entities.
    void (*rewrite)(CodePoints& text);
    /// Changes nothing but white space, so that tokens can be found again in the rewritten text.
    void (*separate)(CodePoints& text, CodePoints& scratch);
};

/// The first is the default.
std::span<const Tokenizer> tokenizerTable();
const Tokenizer& findTokenizer(std::string_view id);

} // namespace loupe
