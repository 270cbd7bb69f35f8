#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

struct FileInRole {
    std::shared_ptr<const TextFile> file;
    TextRole role = TextRole::Unknown;
};

/// Fills in each role that is Unknown: by what the file holds, by its name, and by which texts are alike.
void guessFileRoles(std::vector<FileInRole>& files, const ColumnChoice& columns);

} // namespace loupe
