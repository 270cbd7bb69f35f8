#pragma once

#include "core/base/json.h"
#include "core/text/input/text_file.h"

namespace loupe {

/// The records of one document: its items; those of the one list in it; the rows of its columns, as pandas
/// writes them; or its values, with their keys as ids.
Json recordsOfDocument(std::string_view text, const ColumnChoice& choice);

} // namespace loupe
