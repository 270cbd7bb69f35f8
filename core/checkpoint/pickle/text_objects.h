#pragma once

#include "core/tensor/value.h"

namespace loupe {

/// What str() gives for the small objects that settings often hold: a path, a device, a date and time.
std::optional<std::string> textOfCall(std::string_view function, const Value& arguments);

} // namespace loupe
