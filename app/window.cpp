#include "app/parser.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/hub/hub.h"
#include "ui/launch.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

/// A bare word that is no file is more likely a mistyped subcommand.
void refuseUnknownSubcommand(const CLI::App& app, const std::string& word) {
    if (word.find_first_of("./") != std::string::npos || isHubName(word) || isFile(word) || isFolder(word)) {
        return;
    }
    std::vector<std::string> names;
    for (const CLI::App* subcommand : app.get_subcommands({})) {
        names.push_back(subcommand->get_name());
    }
    throw Error("there is no such subcommand or file", suggestNearest(word, names), word);
}

} // namespace

std::function<ExitStatus()> addWindowOptions(CLI::App& app) {
    const auto options = std::make_shared<WindowOptions>();
    app.add_option("FILE", options->files,
                   "A checkpoint, two to compare, a model and pictures, a saved batch, tags or CRF scores, "
                   "or a reference and "
                   "candidate texts. "
                   "A model may be hf:ORG/NAME");
    app.add_option("--page", options->page, "The page to open")
        ->transform(CLI::IsMember(pageIds(), CLI::ignore_case));
    app.add_option("--theme", options->theme, "The colours")
        ->transform(CLI::IsMember({"light", "dark"}, CLI::ignore_case));
    app.add_option("--screenshot", options->screenshot, "Save the window once its work is done, then exit")
        ->type_name("OUT.png");
    return [options, &app] {
        if (!options->files.empty()) {
            refuseUnknownSubcommand(app, options->files.front());
        }
        runWindow(*options);
        return Done;
    };
}

} // namespace loupe
