#pragma once

#include "core/base/bytes.h"

namespace loupe {

/// Throws, naming the cause, if the file is what a failed download leaves: nothing, an HTML page,
/// a Git LFS pointer or a server's error message.
void refuseFailedDownload(const ByteRange& file);

} // namespace loupe
