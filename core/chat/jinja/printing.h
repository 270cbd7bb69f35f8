#pragma once

#include "core/chat/jinja/value.h"

namespace loupe::jinja {

/// As Python's str().
std::string printed(const Value& value, Budget& budget);

/// The options of Python's json.dumps().
struct JsonStyle {
    bool isAscii = false;
    bool sortsKeys = false;
    std::optional<std::string> indent;
    std::string afterItem = ", ";
    std::string afterKey = ": ";
};

std::string printedAsJson(const Value& value, const JsonStyle& style, Budget& budget);

} // namespace loupe::jinja
