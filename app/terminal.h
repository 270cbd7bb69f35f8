#pragma once

#include "core/base/progress.h"
#include "core/jobs/json_lines.h"

#include <chrono>
#include <string>
#include <vector>

namespace loupe {

/// Otherwise the next file that is opened takes a closed stream's number, and warnings land in an output.
void occupyClosedStreams();

using TableRows = std::vector<std::vector<std::string>>;

/// Results go to standard output.
void printLine(std::string_view line = "");
void printText(std::string_view text);
void printJson(const JsonLine& object);
/// `alignment` has 'l' or 'r' for each column. Cells are made printable.
void printTable(const TableRows& rows, std::string_view alignment, std::string_view indent = {});
void printAssumptions(const std::vector<Assumption>& assumptions, std::string_view indent);
/// Throws if the results could not be written, as on a full disk.
void flushOutput();

/// The rest goes to standard error.
void printRemark(std::string_view text);
void printWarnings(const std::vector<std::string>& warnings);
void printError(const Error& error);

/// Rewrites one line on a terminal; elsewhere it names only downloads. Ctrl+C cancels it, so that the job
/// unwinds and leaves no partial file.
Progress terminalProgress();
/// Counts through a list of inputs: in the progress line, or where standard error is a log, in a line of
/// its own every few seconds.
class ManyItems {
public:
    ManyItems(std::string noun, std::size_t count, const Progress& progress)
        : m_noun(std::move(noun)), m_count(count), m_progress(progress) {}

    /// For work that begins with this input.
    Progress at(std::size_t index);

private:
    std::string m_noun;
    std::size_t m_count;
    const Progress& m_progress;
    std::size_t m_begun = 0;
    std::chrono::steady_clock::time_point m_nextLine;
};

/// Ends the process as the signal that cancelled it would have.
[[noreturn]] void endByInterrupt();

} // namespace loupe
