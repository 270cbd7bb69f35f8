#include "core/text/input/text_file.h"

#include "core/base/failed_download.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/text/input/column_names.h"
#include "core/text/input/fairseq_log.h"
#include "core/text/input/json_records.h"
#include "core/text/input/markup.h"
#include "core/text/input/table.h"
#include "core/text/input/workbook.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

TextFormat formatOf(const TextSource& source, std::string_view text) {
    const std::string suffix = suffixOf(source.name);
    if (isFairseqLog(text)) {
        return TextFormat::Fairseq;
    }
    if (isTestSetMarkup(text) ||
        ((suffix == ".sgm" || suffix == ".sgml" || suffix == ".xml") && trimmed(text).starts_with('<'))) {
        return TextFormat::Markup;
    }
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

    std::size_t withCommas = 0;
    std::size_t quoted = 0;
    for (std::size_t index = 0; index < sampled; ++index) {

        withCommas += contains(lines[index], ",") ? 1 : 0;
        quoted += contains(lines[index], ",") && lines[index].starts_with('"') && lines[index].ends_with('"')
                      ? 1
                      : 0;
    }
    return sampled > 1 &&
           ((quoted > 2 && quoted == withCommas) || roleOfName(lines[0]).role != TextRole::Unknown);
}

void readFormat(std::string_view text, const ColumnChoice& choice, TextFile& file, const Progress& progress) {
    switch (file.format) {
    case TextFormat::Lines:
        return readLines(text, file);
    case TextFormat::JsonLines:
        return readJsonRecords(text, choice, file, progress);
    case TextFormat::Markup:
        return readMarkup(text, file, progress);
    case TextFormat::Fairseq:
        return readFairseqLog(text, file, progress);
    default:
        return readTable(text, choice, file, progress);
    }
}

TextFile parseText(const TextSource& source, const Progress& progress) {
    TextFile file{
        .name = source.name, .format = source.format, .isVerbatim = source.format == TextFormat::Lines};
    std::string text = source.content ? *source.content : readWholeFile(source.name, kMostTextBytes);
    if (source.format == TextFormat::Auto || text.empty()) {
        refuseStandIn(std::string_view(text).substr(0, 1024));
    }
    refuseOtherFormat(text);
    if (isWorkbook(text)) {
        if (file.isVerbatim) {
            throw Error("this is a workbook or an archive, and lines of text were expected",
                        "Save it as text.");
        }
        file.format = TextFormat::Workbook;
        text = sheetAsCsv(std::move(text), source.columns, file.warnings, progress);
    }
    const bool hadMark = text.starts_with("\xEF\xBB\xBF");
    text = decodedText(std::move(text));
    if (!contains(trimmed(text), "\n") && contains(trimmed(text), "\r")) {
        file.warnings.push_back(
            fmt::format("{} is one segment: only LF ends a line, and it has CR alone.", source.name));
    }
    if (file.format == TextFormat::Auto) {
        file.format = formatOf(source, text);
    }
    readFormat(text, source.columns, file, progress);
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

void refuseOtherFormat(std::string_view bytes) {
    if (bytes.starts_with("PAR1") && bytes.ends_with("PAR1")) {
        throw Error(
            "this is a Parquet file, which is not read",
            "Convert it: python -c \"import pandas; pandas.read_parquet('IN.parquet').to_json('OUT.jsonl', "
            "orient='records', lines=True)\"");
    }
    if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
        throw Error("this is an .xls workbook, or one with a password",
                    "Save it as .xlsx without a password, or as CSV.");
    }
    if (bytes.starts_with("\x1F\x8B")) {
        throw Error("this is a gzip archive, not text", "Unpack it, or pipe it in with zcat.");
    }
}

const TextColumn* TextFile::find(std::string_view column) const {
    auto found = std::ranges::find(columns, column, &TextColumn::name);
    if (found == columns.end()) {
        found = std::ranges::find_if(columns, std::bind_front(isSameName, column), &TextColumn::name);
    }
    return found == columns.end() ? nullptr : &*found;
}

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
