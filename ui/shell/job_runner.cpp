#include "ui/shell/job_runner.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kReportEveryMs = 40;

} // namespace

void Job::abandon() {
    if (std::exchange(m_stop, std::stop_source(std::nostopstate)).request_stop()) {
        std::erase(m_runner.m_running, this);
        // Queued, so that a job which starts the next one never seems idle in between.
        QMetaObject::invokeMethod(&m_runner, &JobRunner::changed, Qt::QueuedConnection);
    }
}

void Job::launch(std::function<Delivery(const Progress&, const Post&)> work) {
    abandon();
    m_stop = std::stop_source();
    m_step = {};
    m_runner.m_running.push_back(this);
    emit m_runner.changed();

    // The token is checked again on this thread: while it is not stopped, this job is alive and current.
    const auto post = [runner = &m_runner, token = m_stop.get_token()](Delivery call) {
        QMetaObject::invokeMethod(
            runner,
            [token, call = std::move(call)] {
                if (!token.stop_requested()) {
                    call();
                }
            },
            Qt::QueuedConnection);
    };
    const auto report = [this, post, quiet = QDeadlineTimer(0),
                         activity = std::string()](const Progress::Step& step) mutable {
        if (std::exchange(activity, step.activity) != step.activity || quiet.hasExpired()) {
            quiet.setRemainingTime(kReportEveryMs);
            post([this, step] {
                m_step = step;
                emit m_runner.changed();
            });
        }
    };
    m_runner.m_threads.start(
        [this, post, progress = Progress(m_stop.get_token(), report), work = std::move(work)] {
            Delivery outcome;
            try {
                outcome = work(progress, post);
            } catch (const Cancelled&) {
                return;
            } catch (...) {
                outcome = [this, error = currentError()] { m_handlers.failed(error); };
            }
            post([this, outcome = std::move(outcome)] {
                abandon();
                outcome();
            });
        });
}

JobRunner::JobRunner() {
    // Enough that a job which is slow to notice its cancellation does not hold up its successor.
    m_threads.setMaxThreadCount(6);
}

JobRunner::~JobRunner() {
    m_threads.waitForDone();
}

std::optional<Progress::Step> JobRunner::step() const {
    return isBusy() ? std::optional(m_running.back()->m_step) : std::nullopt;
}

void JobRunner::cancelAll() {
    // All stop before any hears of it, as a handler may start another with what is done so far.
    const std::vector<Job*> jobs = m_running;
    std::ranges::for_each(jobs, &Job::abandon);
    for (const Job* job : jobs) {
        if (job->m_handlers.cancelled && !job->isRunning()) {
            job->m_handlers.cancelled();
        }
    }
}

} // namespace loupe
