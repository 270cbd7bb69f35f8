#pragma once

#include "core/chat/jinja/value.h"

namespace loupe::jinja {

// These throw, with the name, for one that is not built.

Value applyFilter(const std::string& name, const Value& value, const Arguments& arguments);
bool applyTest(const std::string& name, const Value& value, const Arguments& arguments);

/// One of the functions that Jinja and transformers give every template. Undefined if there is none.
Value globalNamed(const std::string& name);

} // namespace loupe::jinja
