#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace loupe {

using CsvRow = std::vector<std::string>;

/// One RFC 4180 line. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csvLine(const CsvRow& cells, char separator = ',');

/// The cells of one line, without their quotation marks and the spaces around them.
CsvRow parseCsvLine(std::string_view line, char separator);

} // namespace loupe
