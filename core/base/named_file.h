#pragma once

#include "core/base/file.h"

namespace loupe {

/// The file that a checkpoint names, such as a shard. It throws unless the name, and any link on the way,
/// stays inside the folder. In the Hugging Face cache, whose files are all links, it may stay inside the
/// cache.
Path fileNamedIn(const Path& folder, const std::string& name);

/// Whether a path without links is where the Hugging Face cache keeps a file's content.
bool isHubBlob(const Path& canonical);

} // namespace loupe
