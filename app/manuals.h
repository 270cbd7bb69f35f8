#pragma once

#include <string>

namespace CLI {
class App;
}

namespace loupe {

// Both are made from the arguments' definitions, so they cannot fall behind.

std::string manPageOf(const CLI::App& app);
std::string bashCompletionOf(const CLI::App& app);

} // namespace loupe
