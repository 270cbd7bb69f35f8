#include "app/manuals.h"
#include "app/parser.h"
#include "app/terminal.h"
#include "core/base/process_settings.h"
#include "core/base/text.h"
#include "core/protocol/engine_process.h"
#include "core/protocol/libtorch.h"

#include <CLI/CLI.hpp>

#include <QGuiApplication>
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

/// For downloads and picture plugins. A drawing needs fonts too, but no display.
std::unique_ptr<QCoreApplication> applicationFor(const CLI::App& parser, int& count, char** words) {
    const bool draws = (parser.get_name() == "model" && parser.count("--output") > 0) ||
                       (parser.get_name() == "saliency" && parser.count("--figure") > 0);
    if (!draws) {
        return std::make_unique<QCoreApplication>(count, words);
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    qInstallMessageHandler(
        [](QtMsgType, const QMessageLogContext&, const QString&) {}); // on its runtime folder
    return std::make_unique<QGuiApplication>(count, words);
}

int runProgram(int count, char** words) {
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
    const std::function<ExitStatus()> window = addWindowOptions(app);
    const Actions actions = addSubcommands(app);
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

    for (const auto& [parser, action] : actions) {
        if (parser->parsed()) {
            int one = 1;
            const std::unique_ptr<QCoreApplication> application = applicationFor(*parser, one, words);
            std::setlocale(LC_NUMERIC, "C"); // Qt took the user's, in which libraries would misread 0.5
            return action();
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
        status = loupe::runProgram(count, words);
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
