#include "core/text/input/text_file.h"

#include "core/base/failed_download.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/text/input/column_names.h"
#include "core/text/input/json_records.h"
#include "core/text/input/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

TextFormat formatOf(const TextSource& source, std::string_view text) {
    const std::string suffix = lowerCase(Path(source.name).extension().string());
    if (suffix == ".csv" || suffix == ".tsv") {
        return suffix == ".csv" ? TextFormat::Csv : TextFormat::Tsv;
    }
    if (suffix == ".jsonl" || suffix == ".ndjson" || suffix == ".json" || startsWithJsonRecord(text)) {
        return TextFormat::JsonLines;
    }
    return startsWithHeader(text, source.columns) ? TextFormat::Tsv : TextFormat::Lines;
}

void readLines(std::string_view text, TextFile& file) {
    const auto lines = std::make_shared<Segments>();
    lines->reserve(text.size());
    forEachLine(text, [&](std::string_view line, std::size_t) { lines->add(line); });
    file.segments = lines->size();
    file.columns.push_back({"1", {lines}});
}

/// A table that comes through a pipe, or is named .txt, has nothing else to tell its format.
bool resemblesTable(const Segments& lines) {
    const std::size_t sampled = std::min<std::size_t>(lines.size(), 1000);
    std::size_t withTabs = 0;
    std::size_t withCommas = 0;
    std::size_t quoted = 0;
    for (std::size_t index = 0; index < sampled; ++index) {
        withTabs += contains(lines[index], "\t") ? 1 : 0;
        withCommas += contains(lines[index], ",") ? 1 : 0;
        quoted += contains(lines[index], ",") && lines[index].starts_with('"') && lines[index].ends_with('"')
                      ? 1
                      : 0;
    }
    return sampled > 1 && (withTabs == sampled || (quoted > 2 && quoted == withCommas) ||
                           roleOfName(lines[0]).role != TextRole::Unknown);
}

TextFile parseText(const TextSource& source, const Progress& progress) {
    TextFile file{.name = source.name, .format = source.format};
    std::string text = source.content ? *source.content : readWholeFile(source.name, kMostTextBytes);
    if (source.format == TextFormat::Auto || text.empty()) {
        refuseStandIn(std::string_view(text).substr(0, 1024));
    }
    if (text.starts_with("PK\x03\x04") || text.starts_with("\x1F\x8B") || text.starts_with("PAR1")) {
        throw Error("this is a workbook, an archive or a Parquet file, not text",
                    "Export or unpack it as CSV, JSONL or lines.");
    }
    const bool hadMark = text.starts_with("\xEF\xBB\xBF");
    text = checkedUtf8(std::move(text));
    if (!contains(text, "\n")) {
        std::ranges::replace(text, '\r', '\n');
    } else if (!contains(trimmed(text), "\n") && contains(trimmed(text), "\r")) {
        file.warnings.push_back(
            fmt::format("{} is one segment: only LF ends a line, and it has CR alone.", source.name));
    }
    if (file.format == TextFormat::Auto) {
        file.format = formatOf(source, text);
    }
    if (file.format == TextFormat::Lines) {
        readLines(text, file);
    } else if (file.format == TextFormat::JsonLines) {
        readJsonRecords(text, file, progress);
    } else {
        readTable(text, source.columns, file, progress);
    }
    if (file.segments == 0) {
        throw Error("it has no segments", "Check that it is the right file.");
    }
    if (source.format == TextFormat::Auto && file.format == TextFormat::Lines &&
        resemblesTable(*file.columns[0].texts[0])) {
        file.warnings.push_back(
            fmt::format("{} looks like a table, but each whole line was taken as text. Name it .csv or .tsv.",
                        source.name));
    }
    if (hadMark && file.format == TextFormat::Lines) {
        file.warnings.push_back(fmt::format("The byte-order mark of {} was left out. Python tools such as "
                                            "sacreBLEU count it as part of the first word.",
                                            source.name));
    }
    return file;
}

} // namespace

TextFile readText(const TextSource& source, const Progress& progress) {
    progress.report("Reading " + Path(source.name).filename().string());
    return blaming(source.name, [&] { return parseText(source, progress); });
}

std::vector<std::string_view> linesOf(const TextFile& file) {
    std::vector<std::string_view> lines;
    for (std::size_t index = 0; index < file.segments; ++index) {
        lines.push_back(file.columns[0].texts[0]->verbatim(index));
    }
    return lines;
}

} // namespace loupe
