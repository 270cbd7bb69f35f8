#include "core/protocol/child_process.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace loupe {
namespace {

constexpr std::size_t kKeptErrorBytes = 4096;
constexpr std::string_view kLibraryPath = "LD_LIBRARY_PATH=";

std::pair<Descriptor, Descriptor> connectedSockets() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "no process can be started");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> environmentWith(const Path& libraries) {
    std::vector<std::string> variables;
    std::string searched = libraries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        if (libraries.empty() || !variable.starts_with(kLibraryPath)) {
            variables.emplace_back(variable);
        } else if (variable != kLibraryPath) { // an empty entry would mean the working folder
            searched.append(":").append(variable.substr(kLibraryPath.size()));
        }
    }
    if (!libraries.empty()) {
        variables.push_back(std::string(kLibraryPath) + searched);
    }
    return variables;
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    for (const std::string& word : words) {
        pointers.push_back(const_cast<char*>(word.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
}

Descriptor::~Descriptor() {
    if (m_number >= 0) {
        ::close(m_number);
    }
}

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : m_leadsGroup(options.leadsGroup) {
    auto [channel, childsChannel] = connectedSockets();
    auto [errors, childsErrors] = connectedSockets();
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, childsChannel.number(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, childsChannel.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, childsErrors.number(), STDERR_FILENO);

    // Ctrl+C reaches every process of the terminal, and is for this one to act on.
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | (m_leadsGroup ? POSIX_SPAWN_SETPGROUP : 0));

    const std::vector<std::string> environment = environmentWith(options.libraries);
    const int failure = posix_spawn(&m_id, command.front().c_str(), &streams, &attributes,
                                    pointersTo(command).data(), pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (failure != 0) {
        throw Error("it cannot be started: " + lowerCase(std::strerror(failure)), options.adviceIfMissing,
                    command.front());
    }
    m_channel = std::move(channel);
    m_errors = std::move(errors);
}

ChildProcess::~ChildProcess() {
    if (m_id != 0) {
        kill();
        wait();
    }
}

void ChildProcess::readErrors() {
    std::array<char, kKeptErrorBytes> block{};
    ssize_t count = 0;
    while ((count = ::recv(errors(), block.data(), block.size(), MSG_DONTWAIT)) > 0) {
        m_errorText.append(block.data(), count);
        m_errorText.erase(0, m_errorText.size() - std::min(m_errorText.size(), kKeptErrorBytes));
    }
    if (count == 0) {
        m_errors = Descriptor();
    }
}

std::string ChildProcess::lastErrorLine() const {
    return std::string(trimmed(split(trimmed(m_errorText), "\n").back()));
}

bool ChildProcess::hasEnded() const {
    siginfo_t ending{};
    return ::waitid(P_PID, m_id, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
}

void ChildProcess::kill() const {
    if (m_id != 0) {
        ::kill(m_leadsGroup ? -m_id : m_id, SIGKILL);
    }
}

int ChildProcess::wait() {
    int status = 0;
    while (::waitpid(m_id, &status, 0) < 0 && errno == EINTR) {
    }
    m_id = 0;
    readErrors();
    return status;
}

Path besideProgram(std::string_view name) {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

} // namespace loupe
