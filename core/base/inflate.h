#pragma once

#include "core/base/bytes.h"

namespace loupe {

/// A raw deflate stream as the `size` bytes that it stands for. It inflates as it is read, and keeps its
/// state every few megabytes, so that a step back does not start again from the beginning.
ByteRange inflated(const ByteRange& compressed, std::uint64_t size);

} // namespace loupe
