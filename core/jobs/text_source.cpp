#include "core/jobs/text_source.h"

#include "core/base/text.h"
#include "core/protocol/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>

namespace loupe {
namespace {

constexpr int kPipePollMs = 50;

std::string readToEnd(int descriptor, const Progress& progress) {
    std::string content;
    while (content.size() <= kMostTextBytes) {
        progress.throwIfCancelled();
        if (pollfd stream{descriptor, POLLIN}; ::poll(&stream, 1, kPipePollMs) <= 0) {
            continue;
        }
        std::array<char, 1 << 16> block;
        const ssize_t count = ::read(descriptor, block.data(), block.size());
        if (count == 0) {
            return content;
        }
        if (count > 0) {
            content.append(block.data(), count);
        } else if (errno != EINTR && errno != EAGAIN) {
            throw Error("it cannot be read: " + lowerCase(std::strerror(errno)),
                        "Check the command that feeds it.");
        }
    }
    throw Error("it has more than the limit of " + formatBytes(kMostTextBytes), "Pass it in parts.");
}

} // namespace

TextSource textSourceFor(const std::string& name, const Progress& progress) {
    std::error_code ignored;
    if (name != "-" && !std::filesystem::is_fifo(name, ignored)) {
        return {name};
    }
    TextSource source{name == "-" ? "standard input" : name};
    source.content = blaming(source.name, [&] {
        const Descriptor stream(name == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : ::open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        if (stream.number() < 0) {
            throw Error("it cannot be opened: " + lowerCase(std::strerror(errno)), "Check its permissions.");
        }
        return readToEnd(stream.number(), progress);
    });
    if (source.content->empty()) {
        throw Error("it is empty", "Check the command that feeds it.", source.name);
    }
    return source;
}

TextSource fileOrSentence(const std::string& name, const Progress& progress,
                          std::vector<std::string>& warnings) {
    const bool isNamedLikeFile = contains(name, "/") || isOneOf(suffixOf(name), ".txt .json .jsonl .csv");
    const bool hasWords =
        std::ranges::any_of(name, [](unsigned char byte) { return byte == ' ' || byte >= 0x80; });
    if (!hasWords || isNamedLikeFile || stampOf(name) != FileStamp()) {
        return textSourceFor(name, progress);
    }
    warnings.push_back(fmt::format("There is no file {}, so it was taken as the text.", inQuotes(name)));
    return {"the text", name};
}

} // namespace loupe
