#pragma once

#include "ui/shell/job_runner.h"

#include <QObject>

namespace loupe {

/// A template can have no signals of its own.
class SessionSignals : public QObject {
    Q_OBJECT

signals:
    /// The request has changed, and the result is still the one before.
    void started();
    /// There is a new result, or the request has been taken back.
    void changed();
    void failed(const loupe::Error& error);
};

/// A page's document: a request, and a result that is kept in step with it.
///
/// If the work throws or is cancelled, the request goes back to that of the result on show. So a Result has
/// its `request`. It also has a `failure`, for a fault that the user will want to mend with the request still
/// in force.
template <class Request, class Result>
class Session : public SessionSignals {
public:
    using ShowPartial = std::function<void(Result)>;
    /// Runs on another thread. It may share with `earlier` each stage whose inputs did not change.
    using Compute = std::function<Result(const Request& request, const Result& earlier,
                                         const Progress& progress, const ShowPartial& showPartial)>;
    using Edit = std::function<void(Request&)>;
    /// One that looks at files. It runs with the work, so it must own what it uses.
    using SlowEdit = std::function<void(Request&, const Progress&)>;

    Session(JobRunner& runner, Compute compute)
        : m_compute(std::move(compute)),
          m_work(runner, {.failed = [this](const Error& error) { takeBack(error); },
                          .cancelled = [this] { takeBack(std::nullopt); }}) {}

    void change(const Edit& edit) {
        edit(m_wanted.request);
        start();
    }

    void changeWithFiles(SlowEdit edit) {
        m_wanted.slowEdits.push_back(std::move(edit));
        start();
    }

    /// The next work reads every file again, as one of the same name may have been rewritten.
    void forgetFiles() { m_isOutdated = true; }

    /// If nothing has opened yet, it is the last attempt that is made again.
    void reload() {
        forgetFiles();
        if (m_hasResult) {
            start();
        } else {
            retry();
        }
    }

    /// Starts what was last taken back again, or else the request in force.
    void retry() {
        if (m_takenBack) {
            m_wanted = *m_takenBack;
        }
        start();
    }

    const Request& request() const { return m_wanted.request; }
    const Result& result() const { return m_result; }
    bool isRunning() const { return m_work.isRunning(); }
    /// The last request has its whole result: it is not running, and did not throw or get cancelled.
    bool isSettled() const { return m_hasResult && !isRunning() && !m_takenBack; }

protected:
    // Both come before changed().
    virtual void replaced(const Result& /*earlier*/) {}
    virtual void takenBack() {}

private:
    struct Wanted {
        Request request;
        std::vector<SlowEdit> slowEdits;
    };

    void start() {
        m_takenBack.reset();
        const auto work = [compute = m_compute, wanted = m_wanted,
                           earlier = m_isOutdated ? Result() : m_result](const Progress& progress,
                                                                         const auto& deliver) {
            Request edited = wanted.request;
            for (const SlowEdit& edit : wanted.slowEdits) {
                edit(edited, progress);
            }
            return compute(edited, earlier, progress, deliver);
        };
        const auto take = [this](Result latest) { adopt(std::move(latest)); };
        m_work.startInParts(work, take, take);
        emit started();
    }

    void adopt(Result latest) {
        m_isOutdated = false;
        m_hasResult = true;
        m_wanted = {latest.request};
        const std::optional<Error> failure = latest.failure;
        replaced(std::exchange(m_result, std::move(latest)));
        emit changed();
        if (failure) {
            emit failed(*failure);
        }
    }

    void takeBack(const std::optional<Error>& cause) {
        m_takenBack = std::exchange(m_wanted, {m_result.request});
        takenBack();
        emit changed();
        if (cause) {
            emit failed(*cause);
        }
    }

    Compute m_compute;
    Wanted m_wanted;
    std::optional<Wanted> m_takenBack;
    Result m_result;
    bool m_hasResult = false;
    bool m_isOutdated = false;
    Job m_work;
};

} // namespace loupe
