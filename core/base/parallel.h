#pragma once

#include "core/base/progress.h"

#include <mutex>

namespace loupe {

/// Calls `work` for each index below `count`, on all cores, starting them in order. After the first
/// exception no more are started, and it is thrown again here.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

/// For work that only computes: calls `work(begin, end)` on runs of the indexes below `count`, and reports
/// them. With `threads` 0 it takes every core, however many.
void forEachRun(std::size_t count, std::size_t threads, const Progress& progress, const std::string& activity,
                const std::function<void(std::size_t begin, std::size_t end)>& work);

/// Progress that several threads add to.
class Tally {
public:
    Tally(const Progress& progress, std::string activity, std::uint64_t total)
        : m_progress(progress), m_activity(std::move(activity)), m_total(total) {}

    /// Also a cancellation point.
    void add(std::uint64_t done) {
        const std::scoped_lock lock(m_mutex);
        m_progress.report(m_activity, m_done += done, m_total);
    }

private:
    const Progress& m_progress;
    std::string m_activity;
    std::uint64_t m_total;
    std::uint64_t m_done = 0;
    std::mutex m_mutex;
};

} // namespace loupe
