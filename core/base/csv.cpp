#include "core/base/csv.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// Room for a title and a few remarks.
constexpr std::size_t kMostLinesAboveHeader = 10;

TableLayout layoutByHeader(std::string_view text, const std::function<bool(std::string_view)>& isKnownName,
                           bool mayHaveTitle, std::string_view separators) {
    TableLayout best{separators.front()};
    const std::string_view first = trimmed(text).substr(0, trimmed(text).find('\n'));
    for (std::size_t number = 1; number <= kMostLinesAboveHeader + 1 && !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        for (const char separator : separators) {
            const CsvRow cells = parseCsvLine(line, separator);
            const TableLayout tried{separator, number,
                                    static_cast<std::size_t>(std::ranges::count_if(cells, isKnownName))};
            // One known word further down may be a cell, unless what is above is too narrow to be a row.
            const bool standsOut =
                tried.knownNames > 1 || filledWidth(cells) > filledWidth(parseCsvLine(first, separator));
            if (tried.knownNames > best.knownNames &&
                (trimmed(line) == trimmed(first) || (standsOut && mayHaveTitle))) {
                best = tried;
            }
        }
    }
    return best;
}

} // namespace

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
    try {
        CsvReader(line, separator, Quoting::Rfc4180).next(cells);
    } catch (const Error&) {
        CsvReader(line, separator, Quoting::None).next(cells);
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

TableLayout findTableLayout(std::string_view text, std::string_view separators,
                            const std::function<bool(std::string_view)>& isKnownName, bool mayHaveTitle) {
    // A header may show another separator than the file's name promised.
    TableLayout best =
        isKnownName ? layoutByHeader(text, isKnownName, mayHaveTitle, std::string(separators) + ",;\t|")
                    : TableLayout{separators.front()};
    const std::string_view first = trimmed(text).substr(0, trimmed(text).find('\n'));
    std::size_t mostCells = 0;
    for (const char separator : best.knownNames == 0 ? separators : "") {
        if (const std::size_t cells = parseCsvLine(first, separator).size();
            cells > mostCells && hasEvenRows(text, separator, Quoting::Rfc4180)) {
            best.separator = separator;
            mostCells = cells;
        }
    }
    return best;
}

std::size_t filledWidth(const CsvRow& cells) {
    std::size_t width = cells.size();
    while (width > 1 && trimmed(cells[width - 1]).empty()) {
        --width;
    }
    return width;
}

} // namespace loupe
