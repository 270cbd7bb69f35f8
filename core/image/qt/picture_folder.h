#pragma once

#include "core/base/file.h"

#include <string>
#include <vector>

namespace loupe {

/// By its extension alone: such a file is meant as a picture even if it is damaged.
bool isNamedLikePicture(const Path& path);

/// In the folder and below, also through links, sorted, without hidden files. A warning names the files that
/// are not pictures, unless they are text about them, such as a list of labels.
std::vector<std::string> picturesIn(const Path& folder, std::vector<std::string>& warnings);

} // namespace loupe
