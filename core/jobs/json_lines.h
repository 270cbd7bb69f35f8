#pragma once

#include "core/base/assumptions.h"

#include <nlohmann/json.hpp>

namespace loupe {

using JsonLine = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 become replacement characters.
std::string jsonText(const JsonLine& object);

/// The fields "assumptions" and "settings".
void addAssumptions(const std::vector<Assumption>& assumptions, JsonLine& result);

} // namespace loupe
