#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

bool startsWithJsonRecord(std::string_view text);

/// A record on each line, or one document that lists them or holds their columns. A record is an object,
/// whose fields become columns, or a string.
void readJsonRecords(std::string_view text, TextFile& file, const Progress& progress);

} // namespace loupe
