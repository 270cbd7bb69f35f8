#pragma once

#include "core/base/file.h"

namespace loupe {

/// Where results that can be made again are kept. It may not exist yet.
Path cacheFolder(std::string_view purpose);

} // namespace loupe
