#pragma once

#include "core/base/file.h"

namespace loupe {

/// The folder itself, or the one that a file is in.
Path folderOfModel(const Path& path);
/// The model_type in that folder's config.json, as transformers writes it. Empty if there is none. It never
/// throws.
std::string transformersTypeOf(const Path& path);

} // namespace loupe
