#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace loupe {

enum ExitStatus { Done = 0, CheckFoundSomething = 1, BadInput = 2 };

inline constexpr const char* kCheckpointHelp = "A checkpoint, a model's folder, or hf:ORG/NAME";

/// Runs a subcommand with the arguments that were parsed for it.
using Command = std::function<ExitStatus()>;

/// Each declares its arguments.
Command defineInspect(CLI::App& app);
Command defineDiff(CLI::App& app);
Command defineExtract(CLI::App& app);
Command defineConvert(CLI::App& app);
Command defineAverage(CLI::App& app);
Command defineSaliency(CLI::App& app);
Command defineCompare(CLI::App& app);
Command defineBatch(CLI::App& app);
Command defineTag(CLI::App& app);
Command defineGenerate(CLI::App& app);
Command defineWindow(CLI::App& app);

} // namespace loupe
