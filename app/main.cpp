#include "app/commands.h"
#include "app/manuals.h"
#include "app/terminal.h"
#include "core/base/process_settings.h"
#include "core/base/text.h"
#include "core/protocol/engine_process.h"
#include "core/protocol/libtorch.h"

#include <CLI/CLI.hpp>

#include <QCoreApplication>
#include <QLoggingCategory>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace loupe {
namespace {

struct Subcommand {
    const char* name;
    const char* summary;
    Command (*define)(CLI::App&);
};

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"inspect", "List a checkpoint's tensors and settings, with statistics and findings", defineInspect},
    {"diff", "Compare two checkpoints, and rank their layers by change", defineDiff},
    {"extract", "Save one tensor as .npy, .csv or a heat map", defineExtract},
    {"convert", "Save a checkpoint, or its bare weights, as .safetensors or .pt", defineConvert},
    {"average", "Average the weights of several checkpoints", defineAverage},
    {"saliency", "Show what a classifier looks at in a picture", defineSaliency},
    {"batch", "Check padded batches and their masks, or build them from text", defineBatch},
    {"tag", "Decode a CRF, tag text with a model, or score spans", defineTag},
    {"compare", "Score candidate text against references: BLEU, chrF, ROUGE, WER", defineCompare},
    {"generate", "Write candidate text with a GPT-2 or T5", defineGenerate},
});

/// "--mean 0.5 0.5 0.5", as timm takes it, becomes one argument. An option that took several would
/// swallow the picture after a single number.
std::vector<std::string> argumentsOf(int count, char** words) {
    std::vector<std::string> arguments;
    for (const std::string_view word : std::span(words, count).subspan(1)) {
        const std::string option = arguments.size() > 1 ? arguments[arguments.size() - 2] : "";
        const bool takesNumbers = option == "--mean" || option == "--std" || option == "--resize" ||
                                  option == "--crop" || option == "--weights";
        if (takesNumbers && parseReal(word.substr(0, word.find(',')))) {
            arguments.back().append(arguments.back().ends_with(',') ? "" : ",").append(word);
        } else {
            arguments.emplace_back(word);
        }
    }
    std::ranges::reverse(arguments); // as CLI11 wants them
    return arguments;
}

int run(int count, char** words) {
    occupyClosedStreams();
    allowManyOpenFiles();
    keepFreedMemory();
    std::signal(SIGXFSZ, SIG_IGN); // a quota on files' size is then an error like a full disk
    QLoggingCategory::setFilterRules(
        "qt.gui.imageio*=false"); // decoders' remarks; what matters becomes an Error
    CLI::App app("See inside checkpoints and the models in them. Given files, it opens a window.",
                 "tensorloupe");
    app.set_version_flag("--version", "tensorloupe " TENSORLOUPE_VERSION);
    app.require_subcommand(0, 1);
    const Command window = defineWindow(app);
    std::vector<std::pair<CLI::App*, Command>> commands;
    for (const Subcommand& subcommand : kSubcommands) {
        CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
        commands.emplace_back(parser, subcommand.define(*parser));
    }
    app.add_flag_callback(
        "--fetch-libtorch",
        [] {
            fetchLibTorch(terminalProgress());
            throw CLI::Success();
        },
        "Download LibTorch now, and not with the first model");
    // For the installation.
    for (const auto& [flag, write] :
         {std::pair{"--man-page", &manPageOf}, {"--bash-completion", &bashCompletionOf}}) {
        app.add_flag_callback(flag,
                              [&app, textOf = write] {
                                  printText(textOf(app));
                                  throw CLI::Success();
                              })
            ->group("");
    }
    try {
        app.parse(argumentsOf(count, words));
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        throw Error(error.what(), "See --help.");
    }

    for (const auto& [parser, command] : commands) {
        if (parser->parsed()) {
            int one = 1;
            const QCoreApplication application(one, words); // for downloads and picture plugins
            std::setlocale(LC_NUMERIC, "C"); // Qt took the user's, in which libraries would misread 0.5
            return command();
        }
    }
    return window();
}

} // namespace
} // namespace loupe

int main(int count,
         char** words) { // NOLINT(bugprone-exception-escape): only a failure to report a failure can
    int status = loupe::BadInput;
    try {
        status = loupe::run(count, words);
        loupe::flushOutput();
    } catch (const loupe::Cancelled&) {
        loupe::stopEngine();
        loupe::endByInterrupt();
    } catch (...) {
        loupe::printError(loupe::currentError());
        status = loupe::BadInput;
    }
    std::fflush(nullptr);
    loupe::stopEngine();
    std::_Exit(status); // freeing a large result piece by piece takes time
}
