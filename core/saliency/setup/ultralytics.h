#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

/// What Ultralytics writes into an export's metadata. Empty for any other file.
struct UltralyticsExport {
    std::string task; ///< "detect", "classify" and so on
    std::vector<std::string> names;
    Shape sides;
};

UltralyticsExport readUltralyticsExport(const Checkpoint& checkpoint);

} // namespace loupe
