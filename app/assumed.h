#pragma once

#include "app/terminal.h"
#include "core/base/assumptions.h"

namespace CLI {
class App;
}

namespace loupe {

/// An option that overrides the assumption of the same name.
void addOverride(CLI::App& app, Overrides& overrides, const std::string& name, const char* type,
                 const char* help, const char* group = "What the file does not tell");

/// Adds "assumptions", the guesses as text, and "settings", all of them by name.
void addAssumptions(const std::vector<Assumption>& assumptions, JsonLine& result);
void printAssumptions(const std::vector<Assumption>& assumptions, std::string_view indent);

} // namespace loupe
