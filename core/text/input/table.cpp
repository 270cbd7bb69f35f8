#include "core/text/input/table.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/text/input/column_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace loupe {
namespace {

bool isBlank(std::span<const std::string> cells) {
    return std::ranges::all_of(cells, [](const std::string& cell) { return trimmed(cell).empty(); });
}

bool isKnownName(const ColumnChoice& choice, std::string_view cell) {
    const auto isCell = [&](const std::string& name) {
        return !parseInteger(name) && isSameName(name, cell);
    };
    return roleOfName(cell).role != TextRole::Unknown || std::ranges::any_of(choice.candidates, isCell) ||
           std::ranges::any_of(choice.references, isCell);
}

/// "id,text" names no role.
bool startsWithIdAndText(std::string_view text, char separator) {
    const CsvRow cells = parseCsvLine(trimmed(text).substr(0, trimmed(text).find('\n')), separator);
    return cells.size() > 1 && std::ranges::any_of(cells, std::bind_front(isSameName, "id"));
}

/// `paste` and most scripts write tabs with no quoting, so a sentence may begin with a quotation mark of its
/// own.
Quoting quotingOfTabs(std::string_view text) {
    bool showsQuoting = text.starts_with('"');
    bool hasBareQuote = false;
    forEachLine(text, [&](std::string_view line, std::size_t) {
        for (std::string_view cell :
             contains(line, "\"") ? split(line, "\t") : std::vector<std::string_view>()) {
            cell = trimmed(cell);
            const bool isWrapped = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
            showsQuoting |= isWrapped && cell.size() > 2 && contains(cell.substr(1, cell.size() - 2), "\"\"");
            hasBareQuote |= !isWrapped && contains(cell, "\"");
        }
    });
    if (hasBareQuote && !hasEvenRows(text, '\t', Quoting::None, SIZE_MAX)) {
        return hasEvenRows(text, '\t', Quoting::Rfc4180, SIZE_MAX) ? Quoting::Rfc4180 : Quoting::None;
    }
    return showsQuoting && !hasBareQuote ? Quoting::Rfc4180 : Quoting::None;
}

void startColumns(const CsvRow& cells, TextFile& file) {
    if (cells.size() > kMostColumns) {
        throw Error(fmt::format("it has more than the limit of {} columns", kMostColumns),
                    "Put each segment in a row.");
    }
    for (const std::string& cell : cells) {
        const bool isNamed = file.hasNames && !trimmed(cell).empty();
        file.columns.push_back(
            {isNamed ? std::string(trimmed(cell)) : std::to_string(file.columns.size() + 1),
             {std::make_shared<Segments>()}});
    }
}

void addRow(const CsvRow& cells, std::size_t line, std::size_t namedColumns, TextFile& file) {
    if (cells.size() < namedColumns ||
        !isBlank(std::span(cells).subspan(std::min(cells.size(), file.columns.size())))) {
        throw Error(fmt::format("line {} has {}, and the {} has {}", line,
                                formatCount(std::ssize(cells), "cell"),
                                file.hasNames ? "header" : "first row", namedColumns),
                    "Put quotation marks around text that holds the separator or a line break, and give row "
                    "names a heading. For one "
                    "segment to a line, use --format lines.");
    }
    for (std::size_t column = 0; column < file.columns.size(); ++column) {
        file.columns[column].texts.front()->add(column < cells.size() ? cells[column] : std::string_view());
    }
    ++file.segments;
}

/// pandas writes whole numbers as 18.0 once their column has a gap.
void restoreWholeNumbers(TextColumn& column) {
    const Segments& cells = *column.texts.front();
    auto whole = std::make_shared<Segments>();
    bool hasGap = false;
    for (std::size_t index = 0; index < cells.size(); ++index) {
        const std::string_view cell = cells[index];
        const std::string_view digits = cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0));
        if (!cell.empty() && (digits == cell || !parseInteger(digits))) {
            return;
        }
        hasGap = hasGap || cell.empty();
        whole->add(digits);
    }
    column.texts.front() = hasGap ? whole : column.texts.front();
}

} // namespace

bool startsWithHeader(std::string_view text, const ColumnChoice& choice) {
    const auto isKnown = [&](std::string_view cell) {
        return isKnownName(choice, cell) || isSameName(cell, "id");
    };
    return findTableLayout(text.substr(0, text.find('\n')), "\t", isKnown).knownNames > 1;
}

bool hasKnownHeader(std::string_view text, const ColumnChoice& choice) {
    return findTableLayout(text, ",", std::bind_front(isKnownName, choice)).knownNames > 0;
}

void readTable(std::string_view text, const ColumnChoice& choice, TextFile& file, const Progress& progress) {
    const TableLayout layout = findTableLayout(text, file.format == TextFormat::Tsv ? "\t" : ",;\t",
                                               std::bind_front(isKnownName, choice), !choice.hasHeader);
    file.hasNames = layout.headerLine > 0 || choice.hasHeader || startsWithIdAndText(text, layout.separator);
    const std::size_t firstLine = std::max<std::size_t>(layout.headerLine, 1);
    const std::string_view whole = text;
    for (std::size_t line = 1; line < firstLine; ++line) {
        text.remove_prefix(text.find('\n') + 1);
    }
    if (!trimmed(whole.substr(0, whole.size() - text.size())).empty()) {
        file.warnings.push_back(
            fmt::format("Line {} of {} was taken as the header, and what is above it was left out.",
                        firstLine, file.name));
    }
    CsvReader reader(text, layout.separator,
                     layout.separator == '\t' ? quotingOfTabs(text) : Quoting::Rfc4180, firstLine);
    std::size_t namedColumns = 0;
    for (CsvRow cells; reader.next(cells);) {
        progress.throwIfCancelled();
        if (isBlank(cells) &&
            (file.columns.size() != 1 || !reader.hadQuotes())) { // "" is how one empty cell is written
            continue;
        }
        const bool isFirst = file.columns.empty();
        if (isFirst) {
            startColumns(cells, file);
            namedColumns = filledWidth(cells);
        }
        if (!isFirst || !file.hasNames) {
            addRow(cells, reader.line(), namedColumns, file);
        }
    }
    std::ranges::for_each(file.columns, restoreWholeNumbers);
}

} // namespace loupe
