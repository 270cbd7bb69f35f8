#pragma once

#include "core/base/file.h"
#include "core/base/json.h"

#include <functional>

namespace loupe {

/// What `make` gives, or gave before for the same purpose while the saves were as they are now. The cache
/// holds names and summary figures, and no weights. If it cannot be read or written, all is computed.
Json remembered(const std::string& purpose, const std::vector<Path>& saves,
                const std::function<Json()>& make);

/// Removes what has not been used for a month.
void pruneHistoryCache();

} // namespace loupe
