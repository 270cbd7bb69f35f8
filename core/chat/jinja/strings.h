#pragma once

#include "core/chat/jinja/value.h"

namespace loupe::jinja {

// Python's operations on text, which count characters and not bytes.

/// In linear time, whatever the texts.
std::size_t findIn(std::string_view text, std::string_view part);
/// Of the first character.
std::int32_t codeOf(std::string_view text);
std::int64_t lengthOf(std::string_view text);

enum class Ends { Left, Right, Both };

/// Of white space, unless `characters` is text.
std::string_view stripped(std::string_view text, Ends ends, const Value& characters = {});

enum class Casing { Lower, Upper, FirstUpper, EachWordUpper };

std::string inCasing(std::string_view text, Casing casing, Budget& budget);
/// A negative count replaces them all.
std::string replaced(const std::string& text, const std::string& old, const std::string& fresh,
                     std::int64_t count, Budget& budget);
std::string joined(const std::vector<Value>& items, const std::string& separator, Budget& budget);

/// One of str's methods, bound to the text. Undefined if it has none of that name.
Value methodOfText(const Value& text, const std::string& name);

} // namespace loupe::jinja
