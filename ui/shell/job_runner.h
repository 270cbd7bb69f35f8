#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QThreadPool>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace loupe {

class JobRunner;

/// One line of background work, such as a page's loading. Starting it again, or destroying it, cancels
/// what it was doing and drops that result.
class Job {
public:
    struct Handlers {
        std::function<void(const Error&)> failed;
        std::function<void()> cancelled; ///< by the user
    };

    Job(JobRunner& runner, Handlers handlers) : m_runner(runner), m_handlers(std::move(handlers)) {}
    ~Job() { abandon(); }
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    /// `work(progress)` runs on another thread and must own its inputs. `done(result)` runs on this one.
    template <class Work, class Done>
    void start(Work work, Done done) {
        launch([work = std::move(work), done = std::move(done)](const Progress& progress,
                                                                const Post&) -> Delivery {
            return [done, result = work(progress)]() mutable { done(std::move(result)); };
        });
    }

    /// For results that come in parts: `work(progress, deliver)` may call `deliver(part)`, and `take(part)`
    /// then runs on this thread.
    template <class Work, class Take, class Done>
    void startInParts(const Work& work, const Take& take, const Done& done) {
        launch([=](const Progress& progress, const Post& post) -> Delivery {
            const auto deliver = [&](auto part) { post([take, part = std::move(part)] { take(part); }); };
            return [done, result = work(progress, deliver)]() mutable { done(std::move(result)); };
        });
    }

    void abandon();
    bool isRunning() const { return m_stop.stop_possible(); }

private:
    friend class JobRunner;
    using Delivery = std::function<void()>;
    using Post = std::function<void(Delivery)>;

    void launch(std::function<Delivery(const Progress&, const Post&)> work);

    JobRunner& m_runner;
    Handlers m_handlers;
    std::stop_source m_stop{std::nostopstate};
    Progress::Step m_step;
};

/// Owns the threads, and knows what is running. It must outlive its jobs.
class JobRunner final : public QObject {
    Q_OBJECT
public:
    JobRunner();
    ~JobRunner() override;

    bool isBusy() const { return !m_running.empty(); }
    /// Where the newest job is.
    std::optional<Progress::Step> step() const;
    void cancelAll();

signals:
    void changed();

private:
    friend class Job;

    QThreadPool m_threads;
    std::vector<Job*> m_running;
};

} // namespace loupe
