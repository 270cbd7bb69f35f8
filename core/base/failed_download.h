#pragma once

#include "core/base/bytes.h"

#include <string_view>

namespace loupe {

/// Throws, naming the cause, if the file is what a failed download leaves: nothing, an HTML page,
/// a Git LFS pointer or a server's error message.
void refuseFailedDownload(const ByteRange& file);

/// The same from a file's first bytes, but for the error message, which in a file of text may be its content.
void refuseStandIn(std::string_view head);

} // namespace loupe
