#pragma once

#include <string>
#include <string_view>

namespace loupe {

/// Safe between tags and within quoted attributes. Control characters but the line break and tab are spelt
/// out.
std::string escapeHtml(std::string_view text);

/// A page that needs no other file and may load none, in the reader's light or dark colours.
std::string htmlPage(std::string_view title, std::string_view style, std::string_view body);

} // namespace loupe
