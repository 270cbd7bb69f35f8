#pragma once

#include "core/jobs/history/history_job.h"
#include "ui/shell/session.h"

#include <QTimer>

#include <future>

namespace loupe {

/// The curves come first, and then the checkpoints one by one.
struct RunOnShow {
    HistoryRequest request;
    std::shared_ptr<const History> history;
    bool isComplete = false;
    std::string fingerprint;
    std::optional<Error> failure;
};

/// Reads a run, and again whenever it has written more.
class HistorySession final : public Session<HistoryRequest, RunOnShow> {
    Q_OBJECT
public:
    explicit HistorySession(JobRunner& runner);

    void open(const std::vector<std::string>& sources);

private:
    void poll();

    QTimer m_timer;
    std::future<std::string> m_look; ///< a shared disk may be slow to answer
    std::string m_lastTried;
};

} // namespace loupe
