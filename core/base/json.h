#pragma once

#include "core/base/file.h"

#include <nlohmann/json.hpp>

#include <string_view>

namespace loupe {

using Json = nlohmann::json;

/// `what` names the text in the error, as in "its header".
Json parseJson(std::string_view text, std::string_view what);
Json readJsonFile(const Path& path);

/// An object's member, or null if there is none or `json` is no object, so that look-ups can be chained.
const Json& member(const Json& json, const char* key);

} // namespace loupe
