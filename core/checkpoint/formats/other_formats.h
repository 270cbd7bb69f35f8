#pragma once

#include "core/base/bytes.h"
#include "core/base/file.h"

namespace loupe {

/// Throws, with the format's name, if the file is of a kind that is known and not read. It is asked once
/// reading has failed, so that a sound file is not called damaged for beginning like one of ours.
void refuseOtherFormat(const Path& path, const ByteRange& file);

} // namespace loupe
