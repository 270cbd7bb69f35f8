#include "core/text/input/text_file.h"

#include "core/base/failed_download.h"
#include "core/base/file.h"
#include "core/base/text.h"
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

TextFile parseText(const TextSource& source, const Progress& progress) {
    TextFile file{.name = source.name, .format = source.format};
    std::string text = source.content ? *source.content : readWholeFile(source.name, kMostTextBytes);
    if (source.format == TextFormat::Auto || text.empty()) {
        refuseStandIn(std::string_view(text).substr(0, 1024));
    }
    const bool hadMark = text.starts_with("\xEF\xBB\xBF");
    text = checkedUtf8(std::move(text));
    if (!contains(text, "\n") && text.ends_with('\r')) {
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
    if (hadMark && file.format == TextFormat::Lines) {
        file.warnings.push_back(fmt::format(
            "The byte-order mark of {} was left out. sacreBLEU would count it as part of the first word.",
            source.name));
    }
    return file;
}

} // namespace

TextFile readText(const TextSource& source, const Progress& progress) {
    progress.report("Reading " + Path(source.name).filename().string());
    return blaming(source.name, [&] { return parseText(source, progress); });
}

} // namespace loupe
