#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace loupe {
namespace {

// More than this only wait for the disk, and each holds buffers.
constexpr std::size_t kMostThreads = 8;

/// Those that this process may use: a scheduler often grants a few of many.
std::size_t usableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : kMostThreads;
}

void shareAmong(std::size_t threads, std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    std::mutex failing;
    const auto drain = [&] {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                work(index);
            }
        } catch (...) {
            next = count;
            const std::scoped_lock lock(failing);
            failure = failure ? failure : std::current_exception();
        }
    };
    {
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < std::min(count, threads)) {
            helpers.emplace_back(drain);
        }
        drain();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work) {
    shareAmong(std::min(usableCores(), kMostThreads), count, work);
}

void forEachRun(std::size_t count, std::size_t threads, const Progress& progress, const std::string& activity,
                const std::function<void(std::size_t, std::size_t)>& work) {
    const std::size_t length = std::clamp<std::size_t>(count / 128, 1, 1024);
    Tally tally(progress, activity, count);
    shareAmong(threads == 0 ? usableCores() : threads, (count + length - 1) / length, [&](std::size_t run) {
        const std::size_t end = std::min(count, (run + 1) * length);
        work(run * length, end);
        tally.add(end - run * length);
    });
}

} // namespace loupe
