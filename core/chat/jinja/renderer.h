#pragma once

#include "core/chat/jinja/syntax.h"

#include <map>

namespace loupe::jinja {

struct Rendered {
    std::string text;
    /// In bytes: what its {% generation %} blocks wrote.
    std::vector<std::pair<std::size_t, std::size_t>> generated;
};

/// Throws, with the line, if the template raises, fails or passes a limit.
Rendered render(const Block& block, const std::map<std::string, Value>& variables);

} // namespace loupe::jinja
