#pragma once

#include "core/base/progress.h"

#include <mutex>

namespace loupe {

/// Calls `work` for each index below `count`, on all cores, starting them in order. After the first
/// exception no more are started, and it is thrown again here.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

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
