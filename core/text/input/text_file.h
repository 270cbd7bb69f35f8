#pragma once

#include "core/base/progress.h"
#include "core/text/input/column_names.h"
#include "core/text/input/segments.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

namespace loupe {

enum class TextFormat { Auto, Lines, JsonLines, Csv, Tsv, Workbook, Markup, Fairseq };
/// As --format takes them, in the order above.
inline constexpr std::array<std::string_view, 8> kTextFormatNames{"auto", "lines", "jsonl", "csv",
                                                                  "tsv",  "xlsx",  "xml",   "fairseq"};

/// Which columns or fields hold what, by name or by number from 1. Left empty, their names decide.
struct ColumnChoice {
    std::vector<std::string> candidates;
    std::vector<std::string> references;
    /// The first row is a header even though none of its names is known.
    bool hasHeader = false;
    std::string source;
    std::string id; ///< "none" pairs records by their order
    std::string sheet;

    bool operator==(const ColumnChoice&) const = default;
};

struct TextSource {
    std::string name; ///< a path, unless `content` is given
    std::optional<std::string> content;
    TextFormat format = TextFormat::Auto;
    ColumnChoice columns;
};

/// A table's column, or a field of JSON records.
struct TextColumn {
    std::string name;
    /// More than one where the values are lists.
    std::vector<std::shared_ptr<Segments>> texts;
    /// Why it cannot be scored, such as "line 7 has no text in it". That matters only if it is chosen.
    std::string fault;
    /// Where the format tells it, whatever the name.
    std::optional<TextRole> role;
};

struct TextFile {
    std::string name;
    TextFormat format = TextFormat::Lines;
    bool hasNames = false; ///< otherwise its columns are named by their numbers
    std::vector<TextColumn> columns;
    std::size_t segments = 0;
    std::vector<std::string> warnings;

    bool isVerbatim = false; ///< it was asked for as lines, so tabs and brackets are text

    bool isTable() const {
        return format == TextFormat::Csv || format == TextFormat::Tsv || format == TextFormat::Workbook;
    }
    /// Without its folders.
    std::string shortName() const { return name.substr(name.rfind('/') + 1); }
    /// Null if there is none of that name, in any letter case.
    const TextColumn* find(std::string_view column) const;
};

inline constexpr std::size_t kMostColumns = 1000;

/// Names a Parquet file, an old workbook or an archive, with what to do about it.
void refuseOtherFormat(std::string_view bytes);

TextFile readText(const TextSource& source, const Progress& progress = {});

/// Of a file that was read as lines, each without its carriage return. They point into the file.
std::vector<std::string_view> linesOf(const TextFile& file);

/// Calls `take(line, number)`. Only LF ends a line, and nothing follows the last one.
template <class Take>
void forEachLine(std::string_view text, Take take) {
    for (std::size_t number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line.remove_prefix(line.starts_with("\xEF\xBB\xBF") ? 3 : 0); // where files were joined
        take(line, number);
    }
}

} // namespace loupe
