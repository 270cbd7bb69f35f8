#include "app/terminal.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>

namespace loupe {
namespace {

using Clock = std::chrono::steady_clock;

// Work that ends sooner than this shows no progress line at all.
constexpr auto kProgressDelay = std::chrono::milliseconds(300);
constexpr auto kProgressInterval = std::chrono::milliseconds(80);

bool progressLineShows = false;
std::stop_source interruption;
volatile std::sig_atomic_t interruptingSignal = SIGINT;

/// A remark that cannot be written is dropped: the work does not depend on who reads standard error.
void writeRemark(std::string_view text) {
    const auto earlier = std::signal(SIGPIPE, SIG_IGN);
    std::fwrite(text.data(), 1, text.size(), stderr);
    std::signal(SIGPIPE, earlier);
}

void clearProgressLine() {
    if (std::exchange(progressLineShows, false)) {
        writeRemark("\r\033[K");
    }
}

void printNote(std::string_view prefix, std::string_view text) {
    clearProgressLine();
    std::fflush(stdout);
    writeRemark(fmt::format("{}{}\n", prefix, printable(text)));
}

// Requesting a stop is one atomic operation here, as no callbacks are registered.
void cancelOnSignal(int signal) {
    interruptingSignal = signal;
    interruption.request_stop();
}

} // namespace

void occupyClosedStreams() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(descriptor, F_GETFD) < 0 && errno == EBADF) {
            ::open("/dev/null", O_RDONLY); // it takes the lowest free number, and writing to it still fails
        }
    }
}

void printText(std::string_view text) {
    clearProgressLine();
    std::fwrite(text.data(), 1, text.size(), stdout);
}

void printLine(std::string_view line) {
    printText(line);
    std::fputc('\n', stdout);
}

void printJson(const JsonLine& object) {
    printLine(jsonText(object));
    flushOutput();
}

void printTable(const TableRows& rows, std::string_view alignment, std::string_view indent) {
    constexpr std::size_t kWidestColumn = 90; // one very long name should not push every row aside
    std::vector<std::size_t> widths(alignment.size());
    for (const auto& cells : rows) {
        for (std::size_t column = 0; column < cells.size(); ++column) {
            widths[column] =
                std::min(kWidestColumn, std::max(widths[column], displayWidth(printable(cells[column]))));
        }
    }
    for (const auto& cells : rows) {
        std::string line(indent);
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const std::string cell = printable(cells[column]);
            const std::string gap(widths[column] - std::min(widths[column], displayWidth(cell)), ' ');
            line.append(alignment[column] == 'r' ? gap + cell : cell + gap).append("  ");
        }
        printLine(std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
    }
}

void flushOutput() {
    clearProgressLine();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw Error("the results cannot be written", "Check that the disk has room.", "standard output");
    }
}

void printRemark(std::string_view text) {
    printNote("", text);
}

void printWarnings(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        printNote("warning: ", warning);
    }
}

void printError(const Error& error) {
    printNote("error: ", error.what());
    if (!error.snippet().empty()) {
        for (const std::string_view line : split(error.snippet(), "\n")) {
            printNote("", line);
        }
    }
}

Progress terminalProgress() {
    struct sigaction action{};
    action.sa_handler = cancelOnSignal;
    action.sa_flags = SA_RESETHAND | SA_RESTART; // a second Ctrl+C ends the process at once
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);

    return {interruption.get_token(),
            [isTerminal = isatty(STDERR_FILENO) != 0, next = Clock::now() + kProgressDelay,
             announced = std::string()](const Progress::Step& step) mutable {
                if (!isTerminal) {
                    if (step.isDownload && std::exchange(announced, step.activity) != step.activity) {
                        printNote("", step.activity);
                    }
                } else if (Clock::now() >= next) {
                    next = Clock::now() + kProgressInterval;
                    const std::string share =
                        step.total > 0 ? fmt::format(" {:.0f}%", 100.0 * step.done / step.total) : "";
                    writeRemark(fmt::format("\r\033[K{}{}", printable(step.activity.substr(0, 70)), share));
                    progressLineShows = true;
                }
            }};
}

Progress ManyItems::at(std::size_t index) {
    if (m_count == 1) {
        return m_progress;
    }
    const bool reachesLast = index + 1 == m_count && m_begun < m_count;
    m_begun = std::max(m_begun, index + 1);
    const std::string place = fmt::format("{} {} of {}", m_noun, m_begun, m_count);
    if (isatty(STDERR_FILENO) == 0 && (Clock::now() >= m_nextLine || reachesLast)) {
        m_nextLine = Clock::now() + std::chrono::seconds(5);
        printNote("", place);
    }
    return {interruption.get_token(), [this, place](const Progress::Step& step) {
                m_progress.report({place + ": " + step.activity, step.done, step.total, step.isDownload});
            }};
}

void endByInterrupt() {
    clearProgressLine();
    std::fflush(stdout);
    std::raise(interruptingSignal);
    std::_Exit(128 + interruptingSignal);
}

void printAssumptions(const std::vector<Assumption>& assumptions, std::string_view indent) {
    const std::array origins{"a guess: ", "measured: ", "", ""}; // by Source
    std::vector<std::vector<std::string>> rows;
    for (const Assumption& assumption : assumptions) {
        rows.push_back({assumption.name + "=" + assumption.value,
                        origins.at(static_cast<std::size_t>(assumption.source)) + assumption.reason});
    }
    printTable(rows, "ll", indent);
}

} // namespace loupe
