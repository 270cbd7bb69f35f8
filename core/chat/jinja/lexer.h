#pragma once

#include "core/base/error.h"

#include <vector>

namespace loupe::jinja {

struct Lexeme {
    enum class Kind { Text, PrintStart, TagStart, TagEnd, Name, String, Integer, Real, Symbol, End };

    Kind kind;
    std::string text; ///< of a string, with its escapes resolved
    int line;
};

/// With trim_blocks and lstrip_blocks, as transformers sets them. The last is an End.
std::vector<Lexeme> lexemesOf(std::string_view source);

/// The error as one at this line of the template, unless it is at a line already.
Error atLine(int line, const Error& error);

} // namespace loupe::jinja
