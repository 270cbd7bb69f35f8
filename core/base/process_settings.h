#pragma once

namespace loupe {

// For the start of main().

/// A distributed checkpoint keeps a file open for each rank, and the usual soft limit is 1,024.
void allowManyOpenFiles();

/// By default glibc hands each freed buffer of some size back to the kernel, and the next chunk or layer
/// then pays for fresh pages.
void keepFreedMemory();

} // namespace loupe
