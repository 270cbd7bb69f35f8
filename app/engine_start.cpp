#include "app/engine_start.h"

#include "app/terminal.h"
#include "core/base/text.h"
#include "core/protocol/engine_process.h"
#include "core/protocol/libtorch.h"

#include <unistd.h>

#include <fstream>

namespace loupe {
namespace {

/// On the terminal itself, since standard input may hold the text to work on.
bool userAgrees() {
    std::ifstream terminal("/dev/tty");
    if (::isatty(STDERR_FILENO) == 0 || !terminal || ::tcgetpgrp(STDERR_FILENO) != ::getpgrp()) {
        return true;
    }
    std::fputs("Download it now? [Y/n] ", stderr);
    std::string line;
    if (!std::getline(terminal, line)) {
        return false;
    }
    const std::string answer = lowerCase(trimmed(line));
    return answer.empty() || answer == "y" || answer == "yes";
}

} // namespace

void startEngine() {
    try {
        runningEngine();
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::NeedsLibTorch) {
            throw;
        }
        printRemark(asSentence(error.cause()) + ' ' + error.advice());
        if (!userAgrees()) {
            throw Error(
                "LibTorch was not downloaded, so no model can run",
                "Run tensorloupe --fetch-libtorch, or set TENSORLOUPE_LIBTORCH to a copy that you have.");
        }
        fetchLibTorch(terminalProgress());
        runningEngine();
    }
}

} // namespace loupe
