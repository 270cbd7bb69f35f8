#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace loupe {

enum ExitStatus { Done = 0, CheckFoundSomething = 1, BadInput = 2 };

/// Runs a subcommand with the arguments that were parsed for it.
using Command = std::function<ExitStatus()>;

/// Each declares its arguments.
Command defineInspect(CLI::App& app);
Command defineSaliency(CLI::App& app);
Command defineWindow(CLI::App& app);

} // namespace loupe
