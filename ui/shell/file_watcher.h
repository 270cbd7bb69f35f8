#pragma once

#include "core/base/file.h"

#include <QTimer>

#include <vector>

namespace loupe {

/// Notices when files are rewritten. It polls, because training often writes from another machine to a shared
/// disk, where the kernel reports nothing.
class FileWatcher final : public QObject {
    Q_OBJECT

public:
    FileWatcher();

    /// From their present state on. An empty list stops it.
    void watch(std::vector<Path> files);

signals:
    /// Once the writing has paused.
    void rewritten(const loupe::Path& file);

private:
    std::vector<FileStamp> stamps() const;
    void poll();

    std::vector<Path> m_files;
    std::vector<FileStamp> m_reported;
    std::vector<FileStamp> m_latest;
    QTimer m_timer;
};

} // namespace loupe
