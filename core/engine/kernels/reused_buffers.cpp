#include "core/engine/kernels/reused_buffers.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <c10/core/CPUAllocator.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace loupe {
namespace {

constexpr std::size_t kSmallestReused = 128 << 10;
constexpr std::size_t kMostBytesIdle = 400 << 20;
/// Holds the buffer's size, and keeps its alignment.
constexpr std::size_t kHeaderBytes = 64;

std::atomic<std::int64_t> bytesInTensors = 0;
thread_local const MemoryLimit* limitOfThread = nullptr;

class BufferPool final : public c10::Allocator {
public:
    static BufferPool& instance() {
        static BufferPool* const kPool = [] { // never destroyed, as tensors may outlive any static
            auto* pool = new BufferPool;
            c10::SetCPUAllocator(pool, /*priority=*/1);
            return pool;
        }();
        return *kPool;
    }

    c10::DataPtr allocate(std::size_t bytes) override {
        if (limitOfThread != nullptr) {
            limitOfThread->check(bytes);
        }
        if (bytes >= kSmallestReused) { // eight sizes to each doubling
            const std::size_t step = std::bit_floor(bytes) / 8;
            bytes = (bytes + step - 1) / step * step;
        }
        void* block = bytes >= kSmallestReused ? takeIdle(bytes) : nullptr;
        block = block != nullptr ? block : allocateAligned(bytes + kHeaderBytes);
        *static_cast<std::size_t*>(block) = bytes;
        bytesInTensors += static_cast<std::int64_t>(bytes);
        void* data = static_cast<char*>(block) + kHeaderBytes;
        return {data, data, release, c10::Device(c10::kCPU)};
    }

    c10::DeleterFnPtr raw_deleter() const override { return release; }
    void copy_data(void* to, const void* from, std::size_t bytes) const override {
        default_copy_data(to, from, bytes);
    }

    void addUsers(int count) {
        const std::scoped_lock lock(m_mutex);
        m_users += count;
        if (m_users == 0) {
            std::ranges::for_each(std::exchange(m_idle, {}),
                                  [](const auto& idle) { std::free(idle.second); });
            m_idleBytes = 0;
        }
    }

private:
    void* takeIdle(std::size_t bytes) {
        const std::scoped_lock lock(m_mutex);
        const auto [first, end] = m_idle.equal_range(bytes);
        m_idleBytes -= first == end ? 0 : bytes;
        return first == end
                   ? nullptr
                   : m_idle.extract(std::prev(end)).mapped(); // the newest is likeliest to be in cache
    }

    static void release(void* data) {
        void* block = data == nullptr ? nullptr : static_cast<char*>(data) - kHeaderBytes;
        const std::size_t bytes = block == nullptr ? 0 : *static_cast<std::size_t*>(block);
        bytesInTensors -= static_cast<std::int64_t>(bytes);
        if (bytes >= kSmallestReused) {
            BufferPool& pool = instance();
            const std::scoped_lock lock(pool.m_mutex);
            if (pool.m_users > 0 && pool.m_idleBytes + bytes <= kMostBytesIdle) {
                pool.m_idleBytes += pool.m_idle.emplace(bytes, block)->first;
                return;
            }
        }
        std::free(block);
    }

    std::mutex m_mutex;
    std::multimap<std::size_t, void*> m_idle;
    std::size_t m_idleBytes = 0;
    int m_users = 0;
};

} // namespace

void installTensorAllocator() {
    BufferPool::instance();
}

void* allocateAligned(std::size_t bytes) {
    constexpr std::size_t kHugePage = 2 << 20;
    void* block = nullptr;
    if (posix_memalign(&block, bytes >= kHugePage ? kHugePage : kHeaderBytes, bytes) != 0) {
        throw std::bad_alloc();
    }
    if (bytes >= kHugePage) {
        madvise(block, bytes, MADV_HUGEPAGE);
    }
    return block;
}

MemoryLimit::MemoryLimit(std::int64_t bytes)
    : m_bytes(bytes), m_heldBefore(bytesInTensors), m_outer(std::exchange(limitOfThread, this)) {
    BufferPool::instance();
}

MemoryLimit::~MemoryLimit() {
    limitOfThread = m_outer;
}

void MemoryLimit::check(std::size_t bytes) const {
    if (std::cmp_greater(bytes, m_bytes - (bytesInTensors - m_heldBefore))) {
        throw Error(fmt::format("a tensor of {} would bring its run on one picture past the limit of {}",
                                formatBytes(bytes), formatBytes(m_bytes)),
                    "Use a smaller input, and check that it is the right file.");
    }
}

ReusedBuffers::ReusedBuffers() {
    BufferPool::instance().addUsers(1);
}

ReusedBuffers::~ReusedBuffers() {
    BufferPool::instance().addUsers(-1);
}

} // namespace loupe
