#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// It is a zip, as an .xlsx file is.
inline bool isWorkbook(std::string_view bytes) {
    return bytes.starts_with("PK\x03\x04");
}

/// The chosen sheet; or else the only one that has cells, or the only one with a known header.
std::string sheetAsCsv(std::string bytes, const ColumnChoice& choice, std::vector<std::string>& warnings,
                       const Progress& progress);

} // namespace loupe
