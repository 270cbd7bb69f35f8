#pragma once

#include "core/base/progress.h"

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace loupe {

using JsonLine = nlohmann::ordered_json;

/// Results go to standard output.
void printLine(std::string_view line = "");
void printJson(const JsonLine& object);
/// `alignment` has 'l' or 'r' for each column. Cells are made printable.
void printTable(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                std::string_view indent = {});
/// Throws if the results could not be written, as on a full disk.
void flushOutput();

/// The rest goes to standard error.
void printWarnings(const std::vector<std::string>& warnings);
void printError(const Error& error);

/// Rewrites one line on a terminal; elsewhere it names only downloads. Ctrl+C cancels it, so that the job
/// unwinds and leaves no partial file.
Progress terminalProgress();
/// Ends the process as the signal that cancelled it would have.
[[noreturn]] void endByInterrupt();

} // namespace loupe
