#include "core/base/csv.h"

#include "core/base/text.h"

namespace loupe {

std::string csvLine(const CsvRow& cells, char separator) {
    std::string line;
    for (const std::string& cell : cells) {
        if (&cell != &cells.front()) {
            line += separator;
        }
        const bool formula = cell.find_first_of("=+-@\t\r") == 0 && !parseReal(cell);
        const bool needsQuotes = cell.find_first_of(std::string("\"\r\n") + separator) != std::string::npos;
        line += needsQuotes ? "\"" : "";
        line += formula ? "'" : "";
        for (const char letter : cell) {
            line.append(letter == '"' ? 2 : 1, letter);
        }
        line += needsQuotes ? "\"" : "";
    }
    return line + '\n';
}

CsvRow parseCsvLine(std::string_view line, char separator) {
    CsvRow cells(1);
    bool quoting = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char letter = line[at];
        if (quoting && line.substr(at).starts_with("\"\"")) {
            cells.back() += line[at++];
        } else if (letter == '"' && (quoting || trimmed(cells.back()).empty())) {
            quoting = !quoting;
        } else if (letter == separator && !quoting) {
            cells.emplace_back();
        } else {
            cells.back() += letter;
        }
    }
    for (std::string& cell : cells) {
        cell = std::string(trimmed(cell));
    }
    return cells;
}

} // namespace loupe
