#include "core/base/cache_folder.h"

#include <cstdlib>

namespace loupe {

Path cacheFolder(std::string_view purpose) {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    const bool hasCache = cache != nullptr && *cache != '\0';
    return (hasCache ? Path(cache) : Path(home == nullptr ? "" : home) / ".cache") / "tensorloupe" / purpose;
}

} // namespace loupe
