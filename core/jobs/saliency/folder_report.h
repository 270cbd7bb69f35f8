#pragma once

#include "core/jobs/saliency/folder_result.h"

namespace loupe {

/// Throws unless it ends in .html or .csv.
void refuseOtherReport(const Path& output);

/// As a table or as a page, by its name. The page holds its own pictures, which are read again.
void writeFolderReport(const FolderResult& result, const OverlayStyle& style, const Path& output,
                       const Progress& progress);

/// A class's mean map, as large as a thumbnail. Null if no map explains that class.
QImage meanMapOf(const ClassTally& tally, const ColourMap& colours);

} // namespace loupe
