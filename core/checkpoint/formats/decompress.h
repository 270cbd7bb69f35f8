#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

namespace loupe {

/// "gzip", "zlib", "LZ4", "xz", "LZMA" or "bzip2", by a file's first bytes. Empty for any other.
std::string_view compressionOf(std::string_view head);

/// The first bytes of what a file stands for. Fewer, or none, if it is cut short or damaged.
std::string decompressedStart(const ByteRange& file, std::size_t count);

/// All of it. Nothing states its size, so it is unpacked once; only gzip and zlib are not then kept in
/// memory.
ByteRange decompressed(const ByteRange& file, const Progress& progress);

} // namespace loupe
