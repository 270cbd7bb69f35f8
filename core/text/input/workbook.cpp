#include "core/text/input/workbook.h"

#include "core/base/csv.h"
#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/base/zip_archive.h"
#include "core/text/input/table.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <charconv>

namespace loupe {
namespace {

constexpr std::int64_t kMostSheetRows = 1 << 20; // as in Excel

struct Sheet {
    std::string name;
    std::string csv;
};

/// Some writers give every element a namespace's prefix.
bool isElement(pugi::xml_node node, std::string_view name) {
    const std::string_view full = node.name();
    return full.substr(full.find(':') + 1) == name;
}

pugi::xml_node childNamed(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([&](pugi::xml_node child) { return isElement(child, name); });
}

pugi::xml_document parsedPart(const ZipArchive& archive, const std::string& name) {
    const std::string xml = archive.description(name).readAll();
    for (const auto& member : archive.checkedMembers()) {
        if (const std::string fault = member->fault(); !fault.empty()) {
            throw Error(fault, "Save the workbook again.");
        }
    }
    pugi::xml_document document;
    if (const auto result =
            document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
        !result) {
        throw Error(fmt::format("its part {} is damaged ({})", inQuotes(name), result.description()),
                    "Save the workbook again.");
    }
    return document;
}

/// A control character is written as _x000D_.
std::string unescapedCell(std::string text) {
    for (std::size_t at = text.find("_x"); at != std::string::npos && at + 7 <= text.size();
         at = text.find("_x", at + 1)) {
        if (std::uint32_t code = 0;
            text[at + 6] == '_' &&
            std::from_chars(&text[at + 2], &text[at + 6], code, 16).ptr == &text[at + 6]) {
            text.replace(at, 7, utf8Of(code));
        }
    }
    return text;
}

/// Its runs, without their phonetic readings.
std::string richText(pugi::xml_node text) {
    std::string whole;
    for (const pugi::xml_node child : text) {
        whole += (isElement(child, "t")   ? child
                  : isElement(child, "r") ? childNamed(child, "t")
                                          : pugi::xml_node())
                     .text()
                     .get();
    }
    return unescapedCell(std::move(whole));
}

std::string cellValue(pugi::xml_node cell, const std::vector<std::string>& shared) {
    const std::string_view type = cell.attribute("t").value();
    std::string value = childNamed(cell, "v").text().get();
    if (type == "inlineStr") {
        return richText(childNamed(cell, "is"));
    }
    if (type == "s" && !value.empty()) {
        const std::int64_t index = parseInteger(value).value_or(-1);
        if (index < 0 || index >= std::ssize(shared)) {
            throw Error(fmt::format("cell {} has a text that the workbook lacks",
                                    printable(cell.attribute("r").value())),
                        "Save it again.");
        }
        return shared[index];
    }
    // pandas writes a text that begins with = as a formula, which has no result.
    if (const pugi::xml_node formula = childNamed(cell, "f");
        !formula.empty() && (type == "e" || (value.empty() && type != "str"))) {
        return std::string("=") + formula.text().get();
    }
    return type == "b" ? (value == "1" ? "true" : "false") : unescapedCell(std::move(value));
}

/// From 0, as in "C7"; `next` if the cell does not say.
std::size_t columnOfCell(std::string_view place, std::size_t next) {
    std::size_t column = 0;
    for (const char letter : place.substr(0, std::min<std::size_t>(place.find_first_of("0123456789"), 4))) {
        column = (column * 26) + (letter - 'A' + 1);
    }
    return column == 0 ? next : column - 1;
}

CsvRow cellsOfRow(pugi::xml_node row, const std::vector<std::string>& shared) {
    CsvRow cells;
    std::size_t next = 0;
    for (const pugi::xml_node cell : row) {
        const std::size_t column = columnOfCell(cell.attribute("r").value(), next);
        next = column + 1;
        if (std::string value = cellValue(cell, shared); !value.empty()) {
            if (column >= kMostColumns) {
                throw Error(fmt::format("it has more than the limit of {} columns", kMostColumns),
                            "Put each segment in a row.");
            }
            cells.resize(std::max(cells.size(), next));
            cells[column] = std::move(value);
        }
    }
    return cells;
}

void appendQuoted(CsvRow cells, std::size_t width, std::string& csv) {
    cells.resize(width);
    for (const std::string& cell : cells) {
        csv += '"';
        for (const char letter : cell) {
            csv.append(letter == '"' ? 2 : 1, letter);
        }
        csv += "\",";
    }
    csv.back() = '\n';
    if (csv.size() > kMostTextBytes) {
        throw Error("its sheet has more than the limit of " + formatBytes(kMostTextBytes),
                    "Compare it in parts.");
    }
}

std::string csvOfSheet(pugi::xml_node rows, const std::vector<std::string>& shared,
                       const Progress& progress) {
    std::size_t width = 0;
    for (const pugi::xml_node row : rows) {
        width = std::max(width, cellsOfRow(row, shared).size());
    }
    std::string csv;
    std::int64_t number = 0;
    std::int64_t written = 0;
    for (const pugi::xml_node row : rows) {
        progress.throwIfCancelled();
        number = std::min<std::int64_t>(row.attribute("r").as_llong(number + 1), kMostSheetRows);
        if (CsvRow cells = cellsOfRow(row, shared); !cells.empty()) {
            while (++written < number &&
                   !csv.empty()) { // in a single column, an empty row is an empty segment
                appendQuoted({}, 1, csv);
            }
            appendQuoted(std::move(cells), width, csv);
            written = number;
        }
    }
    return csv;
}

/// Those that have cells.
std::vector<Sheet> sheetsOf(const ZipArchive& archive, const Progress& progress) {
    const pugi::xml_document links = parsedPart(archive, "xl/_rels/workbook.xml.rels");
    const auto partOf = [](pugi::xml_node link) {
        const std::string target = link.attribute("Target").value();
        return target.starts_with('/') ? target.substr(1) : "xl/" + target;
    };
    std::vector<std::string> shared;
    for (const pugi::xml_node link : links.document_element()) {
        if (std::string_view(link.attribute("Type").value()).ends_with("/sharedStrings")) {
            const pugi::xml_document texts = parsedPart(archive, partOf(link));
            std::ranges::transform(texts.document_element(), std::back_inserter(shared), richText);
        }
    }
    std::vector<Sheet> sheets;
    const pugi::xml_document book = parsedPart(archive, "xl/workbook.xml");
    for (const pugi::xml_node sheet : childNamed(book.document_element(), "sheets")) {
        const pugi::xml_attribute id = sheet.find_attribute(
            [](pugi::xml_attribute each) { return std::string_view(each.name()).ends_with(":id"); });
        const pugi::xml_document part =
            parsedPart(archive, partOf(links.document_element().find_child_by_attribute("Id", id.value())));
        if (std::string csv = csvOfSheet(childNamed(part.document_element(), "sheetData"), shared, progress);
            !csv.empty()) {
            sheets.push_back({sheet.attribute("name").value(), std::move(csv)});
        }
    }
    return sheets;
}

} // namespace

std::string sheetAsCsv(std::string bytes, const ColumnChoice& choice, std::vector<std::string>& warnings,
                       const Progress& progress) {
    const ZipArchive archive(ByteRange::inMemory(std::move(bytes)), progress);
    if (!archive.find("xl/workbook.xml")) {
        throw Error("this is a zip archive, and no .xlsx workbook",
                    "Unpack it, or save it as .xlsx, CSV, JSONL or lines.");
    }
    std::vector<Sheet> sheets = sheetsOf(archive, progress);
    std::vector<std::string> names;
    std::ranges::transform(sheets, std::back_inserter(names), &Sheet::name);
    if (!choice.sheet.empty() || sheets.size() > 1) {
        std::erase_if(sheets, [&](const Sheet& sheet) {
            return choice.sheet.empty() ? !hasKnownHeader(sheet.csv, choice)
                                        : !isSameName(sheet.name, choice.sheet);
        });
    }
    if (sheets.size() != 1 && !names.empty()) {
        throw Error(choice.sheet.empty() ? "it has several sheets, and any may be meant"
                                         : "it has no sheet " + inQuotes(choice.sheet),
                    fmt::format("Name one with --sheet, or save it as a file of its own. It has {}.",
                                listNames(names, 12)));
    }
    if (choice.sheet.empty() && names.size() > 1) {
        warnings.push_back(fmt::format("Of the sheets {}, only {} has a known header and was read.",
                                       listNames(names, 12), inQuotes(sheets[0].name)));
    }
    return sheets.empty() ? "" : std::move(sheets.front().csv);
}

} // namespace loupe
