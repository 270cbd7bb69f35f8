#include "core/protocol/libtorch.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/protocol/child_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

namespace loupe {
namespace {

constexpr const char* kLibTorchScript = "provide-libtorch";
constexpr int kNotFetchedYet = 3;
constexpr int kScriptPollMs = 50;

/// Passes on each line that it prints. Returns its exit status, if that is 0 or kNotFetchedYet.
int runLibTorchScript(const char* action, const Progress& progress,
                      const std::function<void(std::string_view)>& take) {
    ChildProcess script({besideProgram(kLibTorchScript), action}, {.leadsGroup = true});
    std::string printed;
    for (ssize_t count = -1; count != 0;) {
        progress.throwIfCancelled();
        std::array streams{pollfd{script.channel(), POLLIN}, pollfd{script.errors(), POLLIN}};
        ::poll(streams.data(), streams.size(), kScriptPollMs);
        script.readErrors();
        std::array<char, 4096> block{};
        count = ::recv(script.channel(), block.data(), block.size(), MSG_DONTWAIT);
        printed.append(block.data(), std::max<ssize_t>(count, 0));
        for (std::size_t end = 0; (end = printed.find('\n')) != std::string::npos;
             printed.erase(0, end + 1)) {
            take(std::string_view(printed).substr(0, end));
        }
    }
    const int status = script.wait();
    if (WIFEXITED(status) && (WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == kNotFetchedYet)) {
        return WEXITSTATUS(status);
    }
    // Its last line is a cause and its advice, with a tab between.
    const std::string failure = script.lastErrorLine();
    const std::vector<std::string_view> parts = split(failure, "\t");
    throw Error(std::string(parts.front()), std::string(parts.size() > 1 ? parts.back() : "Try again."));
}

} // namespace

Path locateLibTorch() {
    if (!isFile(besideProgram(kLibTorchScript))) {
        return {};
    }
    std::string answer;
    if (runLibTorchScript("locate", {}, [&](std::string_view line) { answer = line; }) == kNotFetchedYet) {
        throw Error("running a model needs LibTorch, which is not installed yet", answer)
            .ofKind(Error::Kind::NeedsLibTorch);
    }
    return Path(answer) / "lib";
}

void fetchLibTorch(const Progress& progress) {
    if (!isFile(besideProgram(kLibTorchScript))) {
        return;
    }
    runLibTorchScript("fetch", progress, [&](std::string_view line) {
        const auto percent = static_cast<std::uint64_t>(parseInteger(line).value_or(0));
        progress.report({"Downloading LibTorch", percent, 100, /*isDownload=*/true});
    });
}

} // namespace loupe
