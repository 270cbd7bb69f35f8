#pragma once

#include "core/jobs/workspace/document.h"

namespace loupe {

/// The folder that Python's show() wrote the file to, and will clear. Empty for any other file.
Path shownFolderOf(const Path& file);

/// Copies such folders into `home`, and points the document at the copies.
void keepShownFiles(Document& document, const Path& home);

} // namespace loupe
