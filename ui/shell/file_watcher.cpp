#include "ui/shell/file_watcher.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace loupe {

FileWatcher::FileWatcher() {
    m_timer.setInterval(700);
    connect(&m_timer, &QTimer::timeout, this, &FileWatcher::poll);
}

void FileWatcher::watch(std::vector<Path> files) {
    constexpr std::size_t kMostWatched = 64; // a save rewrites all of a checkpoint's files
    m_files = std::move(files);
    m_files.resize(std::min(m_files.size(), kMostWatched));
    m_reported = m_latest = stamps();
    if (m_files.empty()) {
        m_timer.stop();
    } else {
        m_timer.start();
    }
}

std::vector<FileStamp> FileWatcher::stamps() const {
    std::vector<FileStamp> found;
    std::ranges::transform(m_files, std::back_inserter(found), stampOf);
    return found;
}

void FileWatcher::poll() {
    const std::vector<FileStamp> before = std::exchange(m_latest, stamps());
    if (m_latest == before && m_latest != m_reported) {
        const Path file = m_files[std::ranges::mismatch(m_latest, m_reported).in1 - m_latest.begin()];
        m_reported = m_latest;
        emit rewritten(file);
    }
}

} // namespace loupe
