#include "app/parser.h"
#include "app/terminal.h"
#include "core/base/file.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/jobs/workspace/workspace.h"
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

void saveWorkspaceOf(const WindowOptions& options, const Path& output) {
    if (!isWorkspaceName(output)) {
        throw Error("this is not a workspace's name", "End it in .loupe.", output);
    }
    if (options.files.empty()) {
        throw Error("there are no files to put in the workspace", "Name them before --save-workspace.");
    }
    refuseToOverwrite({options.files.begin(), options.files.end()}, {output});
    writeWorkspace(output, documentsFor(options.files, options.page == "home" ? "" : options.page));
}

} // namespace

std::function<ExitStatus()> addWindowOptions(CLI::App& app) {
    const auto options = std::make_shared<WindowOptions>();
    app.add_option("FILE", options->files,
                   "A checkpoint, two to compare, a model and pictures, a saved batch, tags or CRF scores, "
                   "or a reference and "
                   "candidate texts; or a workspace, NAME.loupe. "
                   "A model may be hf:ORG/NAME");
    app.add_option("--page", options->page, "The page to open")
        ->transform(CLI::IsMember(pageIds(), CLI::ignore_case));
    app.add_option("--theme", options->theme, "The colours")
        ->transform(CLI::IsMember({"light", "dark"}, CLI::ignore_case));
    app.add_option("--screenshot", options->screenshot, "Save the window once its work is done, then exit")
        ->type_name("OUT.png");
    app.add_flag("--new-window", options->isApart,
                 "Do not join the window that is open, and keep no session");
    // For the Python package, which has paths and no display.
    app.add_flag_callback("--print-command",
                          [options] {
                              options->takeCommandLine = [](const std::vector<std::string>& words) {
                                  printText(Json(words).dump() + '\n');
                              };
                          })
        ->group("");
    const auto workspace = std::make_shared<std::string>();
    const CLI::Option* saving =
        app.add_option("--save-workspace", *workspace, "Write a workspace of the files, then exit")
            ->type_name("NAME.loupe");
    return [options, workspace, saving, &app] {
        if (!options->files.empty()) {
            refuseUnknownSubcommand(app, options->files.front());
        }
        if (saving->count() > 0) {
            saveWorkspaceOf(*options, *workspace);
        }
        if (saving->count() == 0 || !options->screenshot.empty()) {
            runWindow(*options);
        }
        return Done;
    };
}

} // namespace loupe
