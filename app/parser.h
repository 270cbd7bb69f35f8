#pragma once

#include "app/subcommands.h"

#include <functional>
#include <vector>

namespace CLI {
class App;
}

namespace loupe {

/// What to do once the arguments are parsed, for each parser that may have taken them.
using Actions = std::vector<std::pair<const CLI::App*, std::function<ExitStatus()>>>;

/// From the jobs' tables of options.
Actions addSubcommands(CLI::App& app);
std::function<ExitStatus()> addWindowOptions(CLI::App& app);

} // namespace loupe
