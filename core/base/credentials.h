#pragma once

#include <string>
#include <string_view>

namespace loupe {

inline constexpr std::string_view kHiddenCredential = "(hidden)";

bool namesCredential(std::string_view name);

/// A setting's value as it may be shown: hidden if its name is a credential's, as "hub_token" is and
/// "pad_token" is not, and otherwise without the keys and passwords that are known by their form.
std::string withoutCredentials(std::string_view name, std::string_view value);

} // namespace loupe
