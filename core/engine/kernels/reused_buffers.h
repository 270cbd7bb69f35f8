#pragma once

#include <cstddef>

namespace loupe {

/// On a cache line, and in huge pages if it is large: touching small ones first is a tenth of a slow method's
/// time. It is for std::free().
void* allocateAligned(std::size_t bytes);

/// While one of these lives, freed tensors' memory is kept for the next of their size. Batch after batch then
/// runs without asking the kernel for fresh pages.
class ReusedBuffers {
public:
    ReusedBuffers();
    ~ReusedBuffers();
    ReusedBuffers(const ReusedBuffers&) = delete;
    ReusedBuffers& operator=(const ReusedBuffers&) = delete;
};

} // namespace loupe
