#pragma once

namespace loupe {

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
