#pragma once

#include "core/base/bytes.h"

namespace loupe {

/// A raw deflate stream as the `size` bytes that it stands for. It inflates as it is read, in constant
/// memory, so reading forwards is cheap and each step back starts again from the beginning.
ByteRange inflated(const ByteRange& compressed, std::uint64_t size);

} // namespace loupe
