#pragma once

#include "core/base/file.h"

#include <sys/types.h>

#include <utility>
#include <vector>

namespace loupe {

/// A file descriptor that closes itself.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    int number() const { return m_number; }

private:
    int m_number;
};

/// A program that this one starts and talks to. Unlike QProcess, it needs no event loop.
class ChildProcess {
public:
    struct Options {
        Path libraries;          ///< searched before the system's
        bool leadsGroup = false; ///< what it starts is killed with it
        const char* adviceIfMissing = "Install tensorloupe again.";
    };

    ChildProcess(const std::vector<std::string>& command, const Options& options);
    /// Kills it, unless wait() has seen it end.
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// A socket that is its standard input and output.
    int channel() const { return m_channel.number(); }
    /// Its standard error, to poll; negative once that has closed.
    int errors() const { return m_errors.number(); }
    /// Never blocks, and keeps only the end.
    void readErrors();
    std::string lastErrorLine() const;

    /// wait() then returns at once.
    bool hasEnded() const;
    void kill() const;
    /// As waitpid() gives it.
    int wait();

private:
    pid_t m_id = 0;
    bool m_leadsGroup;
    Descriptor m_channel;
    Descriptor m_errors;
    std::string m_errorText;
};

/// A file in this program's own folder.
Path besideProgram(std::string_view name);

} // namespace loupe
