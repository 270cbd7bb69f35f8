#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

bool startsWithJsonRecord(std::string_view text);

/// A record on each line, or one document of them. A record is a string, or an object whose fields become
/// columns. Nested ones are named by their paths, as in choices.0.message.content.
void readJsonRecords(std::string_view text, const ColumnChoice& choice, TextFile& file,
                     const Progress& progress);

} // namespace loupe
