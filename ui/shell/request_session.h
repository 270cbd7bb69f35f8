#pragma once

#include "ui/shell/job_runner.h"

namespace loupe {

class SessionSignals : public QObject {
    Q_OBJECT

signals:
    void changed();
    void failed(const loupe::Error& error);
};

/// Keeps a result in step with all that the user has chosen. If the work throws or is cancelled, the choice
/// is taken back. A `Result` has its `request`, and a `failure` that leaves the choice in force.
template <class Request, class Result>
class RequestSession : public SessionSignals {
public:
    /// It may share with `earlier` each stage whose inputs did not change.
    using Compute = Result(const Request& request, const Result& earlier, const Progress& progress);

    RequestSession(JobRunner& runner, Compute* compute)
        : m_compute(compute), m_work(runner, {.failed =
                                                  [this](const Error& error) {
                                                      takeBack();
                                                      emit failed(error);
                                                  },
                                              .cancelled = [this] { takeBack(); }}) {}

    void change(const std::function<void(Request&)>& edit) {
        edit(m_request);
        m_work.start([compute = m_compute, request = m_request, earlier = m_isOutdated ? Result() : m_result](
                         const Progress& progress) { return compute(request, earlier, progress); },
                     [this](Result result) { adopt(std::move(result)); });
    }

    /// Reads every file again, as one of the same name may have been rewritten.
    void reload(const std::function<void(Request&)>& edit = [](Request&) {}) {
        m_isOutdated = true;
        change(edit);
    }

    const Request& request() const { return m_request; }
    const Result& result() const { return m_result; }

protected:
    /// Before anyone hears of the new result.
    virtual void replaced(const Result& /*earlier*/) {}

private:
    void takeBack() {
        m_request = m_result.request;
        emit changed();
    }

    void adopt(Result result) {
        m_isOutdated = false;
        m_request = result.request;
        replaced(std::exchange(m_result, std::move(result)));
        emit changed();
        if (m_result.failure) {
            emit failed(*m_result.failure);
        }
    }

    Compute* m_compute;
    Request m_request;
    Result m_result;
    bool m_isOutdated = false;
    Job m_work;
};

} // namespace loupe
