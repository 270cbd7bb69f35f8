#include "ui/history/history_session.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kRunPollMs = 1000;
constexpr int kRunPartMs = 120;

RunOnShow runFor(const HistoryRequest& request, const RunOnShow& earlier, const Progress& progress,
                 const HistorySession::ShowPartial& showPartial) {
    if (request.sources.empty()) {
        return {request};
    }
    // While a run is followed, what is on show stays until all of the new is there.
    const bool isFollowed = earlier.isComplete && earlier.request.sources == request.sources;
    QDeadlineTimer due(0);
    HistoryResult result = run(request, progress, [&](const History& sofar) {
        const bool hasAnything = !sofar.curves->empty() || !sofar.lineup.checkpoints.empty();
        if (!isFollowed && hasAnything && (due.hasExpired() || sofar.measuredCount == 0)) {
            showPartial({request, std::make_shared<History>(sofar)});
            due.setRemainingTime(kRunPartMs);
        }
    });
    return {request, std::move(result.history), true, std::move(result.fingerprint)};
}

} // namespace

HistorySession::HistorySession(JobRunner& runner) : Session(runner, runFor) {
    connect(&m_timer, &QTimer::timeout, this, &HistorySession::poll);
    m_timer.start(kRunPollMs);
}

void HistorySession::open(const std::vector<std::string>& sources) {
    forgetFiles();
    m_lastTried.clear();
    change([&](HistoryRequest& wanted) { wanted.sources = sources; });
}

void HistorySession::poll() {
    if (m_look.valid() && m_look.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        return;
    }
    const std::string now = m_look.valid() ? m_look.get() : "";
    if (isRunning() || !result().isComplete) {
        return;
    }
    if (!now.empty() && now != result().fingerprint && std::exchange(m_lastTried, now) != now) {
        change([](HistoryRequest&) {});
        return;
    }
    m_look = std::async(std::launch::async, [wanted = request()]() -> std::string {
        try {
            return currentFingerprint(wanted);
        } catch (const Error&) {
            return ""; // as when the folder has been moved: what is on show stays
        }
    });
}

} // namespace loupe
