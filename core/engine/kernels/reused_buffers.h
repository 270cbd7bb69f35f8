#pragma once

#include <cstddef>
#include <cstdint>

namespace loupe {

/// On a cache line, and in huge pages if it is large: touching small ones first is a tenth of a slow method's
/// time. It is for std::free().
void* allocateAligned(std::size_t bytes);

/// Before any thread makes a tensor. oneDNN frees its buffers through whichever allocator is current then, so
/// a change while another call runs would corrupt the heap.
void installTensorAllocator();

/// While one of these lives, freed tensors' memory is kept for the next of their size. Batch after batch then
/// runs without asking the kernel for fresh pages.
class ReusedBuffers {
public:
    ReusedBuffers();
    ~ReusedBuffers();
    ReusedBuffers(const ReusedBuffers&) = delete;
    ReusedBuffers& operator=(const ReusedBuffers&) = delete;
};

/// While one of these lives, a tensor that this thread makes may not bring the tensors in the CPU's memory to
/// more than `bytes` above what they were. A file's shapes then cannot exhaust the machine.
class MemoryLimit {
public:
    explicit MemoryLimit(std::int64_t bytes);
    ~MemoryLimit();
    MemoryLimit(const MemoryLimit&) = delete;
    MemoryLimit& operator=(const MemoryLimit&) = delete;

    /// Throws if so many more would pass the limit.
    void check(std::size_t bytes) const;

private:
    std::int64_t m_bytes;
    std::int64_t m_heldBefore;
    const MemoryLimit* m_outer;
};

} // namespace loupe
