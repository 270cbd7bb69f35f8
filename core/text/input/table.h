#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// Whether text of no stated format begins like a table: with two known or chosen names.
bool startsWithHeader(std::string_view text, const ColumnChoice& choice);

/// Whether any of its first rows has a known or chosen name.
bool hasKnownHeader(std::string_view text, const ColumnChoice& choice);

/// CSV or TSV. The header is the first row with a known or chosen name, and shows what the separator is.
void readTable(std::string_view text, const ColumnChoice& choice, TextFile& file, const Progress& progress);

} // namespace loupe
