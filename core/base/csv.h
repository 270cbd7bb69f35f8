#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

using CsvRow = std::vector<std::string>;

/// One RFC 4180 line. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csvLine(const CsvRow& cells, char separator = ',');

/// The cells of one line, without their quotation marks and the spaces around them. Marks that do not pair up
/// are text.
CsvRow parseCsvLine(std::string_view line, char separator);

enum class Quoting { Rfc4180, None };

/// Reads rows, whose quoted cells may span lines. Broken quoting is an error, since guessing would shift
/// cells.
class CsvReader {
public:
    CsvReader(std::string_view text, char separator, Quoting quoting, std::size_t firstLine = 1)
        : m_rest(text), m_separator(separator), m_quoting(quoting), m_nextLine(firstLine) {}

    /// False at the end.
    bool next(CsvRow& cells);

    /// Where the last row began.
    std::size_t line() const { return m_line; }
    bool hadQuotes() const { return m_hadQuotes; }

private:
    void readQuoted(std::string& cell);
    std::string_view takeBare();

    std::string_view m_rest;
    char m_separator;
    Quoting m_quoting;
    std::size_t m_nextLine;
    std::size_t m_line = 0;
    bool m_hadQuotes = false;
};

/// Whether the first rows, empty ones aside, all have the same number of cells, and more than one.
bool hasEvenRows(std::string_view text, char separator, Quoting quoting, std::size_t rows = 100);

struct TableLayout {
    char separator = ',';
    std::size_t headerLine = 0; ///< 0 if there is none
    std::size_t knownNames = 0;
};

/// The header is the row, among the first, with the most names that the reader knows, and shows the
/// separator. Without one, it is that of `separators` which parts every row into the most cells, or else
/// their first.
TableLayout findTableLayout(std::string_view text, std::string_view separators,
                            const std::function<bool(std::string_view)>& isKnownName = {},
                            bool mayHaveTitle = true);

/// Spreadsheets pad rows with empty cells, and some scripts end each row with the separator. These are not
/// counted.
std::size_t filledWidth(const CsvRow& cells);

} // namespace loupe
