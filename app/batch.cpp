#include "app/batch.h"

#include "app/commands.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>

namespace loupe {

std::shared_ptr<const SubwordTokenizer> tokenizerNamed(const std::string& source, const Progress& progress,
                                                       std::vector<std::string>& warnings) {
    return source.empty() ? nullptr : openTokenizer(locateTokenizer(source, progress, warnings));
}

Command defineBatch(CLI::App& app) {
    app.require_subcommand(1);
    CLI::App* check = app.add_subcommand("check", "Find what is wrong with saved batches");
    CLI::App* build = app.add_subcommand("build", "Tokenize and pad text, and measure the padding");
    return [check, runCheck = defineBatchCheck(*check), runBuild = defineBatchBuild(*build)] {
        return check->parsed() ? runCheck() : runBuild();
    };
}

} // namespace loupe
