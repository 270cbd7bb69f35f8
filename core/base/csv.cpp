#include "core/base/csv.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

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

bool CsvReader::next(CsvRow& cells) {
    if (m_rest.empty()) {
        return false;
    }
    cells.clear();
    m_line = m_nextLine;
    m_hadQuotes = false;
    for (bool more = true; more;) {
        const std::size_t start = std::min(m_rest.find_first_not_of(' '), m_rest.size());
        if (m_quoting == Quoting::Rfc4180 && m_rest.substr(start).starts_with('"')) {
            m_rest.remove_prefix(start + 1);
            readQuoted(cells.emplace_back());
        } else {
            cells.emplace_back(takeBare());
        }
        more = m_rest.starts_with(m_separator);
        m_rest.remove_prefix(m_rest.empty() ? 0 : 1);
    }
    ++m_nextLine;
    return true;
}

std::string_view CsvReader::takeBare() {
    const auto* end =
        std::ranges::find_if(m_rest, [this](char letter) { return letter == m_separator || letter == '\n'; });
    const std::string_view cell(m_rest.begin(), end);
    m_rest.remove_prefix(cell.size());
    return cell;
}

void CsvReader::readQuoted(std::string& cell) {
    const auto broken = [this](std::string_view fault) {
        return Error(fmt::format("in line {}, {}", m_line, fault),
                     "Put quotation marks around the whole cell, and double those inside it.");
    };
    m_hadQuotes = true;
    for (bool doubled = true; doubled;) {
        const std::size_t quote = m_rest.find('"');
        if (quote == std::string_view::npos) {
            throw broken("a quotation mark opens a cell and never closes it");
        }
        doubled = m_rest.substr(quote).starts_with("\"\"");
        cell += m_rest.substr(0, quote + (doubled ? 1 : 0));
        m_rest.remove_prefix(quote + (doubled ? 2 : 1));
    }
    m_nextLine += std::ranges::count(cell, '\n');
    if (!trimmed(takeBare()).empty()) {
        throw broken("text follows the quotation mark that closes a cell");
    }
    std::erase(cell, '\r');
}

bool hasEvenRows(std::string_view text, char separator, Quoting quoting, std::size_t rows) {
    CsvReader reader(text, separator, quoting);
    std::size_t width = 0;
    try {
        for (CsvRow cells; rows > 0 && reader.next(cells); --rows) {
            const bool isEmpty = cells.size() == 1 && trimmed(cells.front()).empty();
            if (!isEmpty && width != 0 && cells.size() != width) {
                return false;
            }
            width = isEmpty ? width : cells.size();
        }
    } catch (const Error&) {
        return false;
    }
    return width > 1;
}

} // namespace loupe
