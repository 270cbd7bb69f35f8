#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <utility>

namespace loupe {

/// How long work reports where it is and learns that it should stop. The default does neither.
class Progress {
public:
    struct Step {
        std::string activity;
        std::uint64_t done = 0;
        std::uint64_t total = 0; ///< 0 when unknown
        bool isDownload = false; ///< worth a line even in a log
    };
    using Listener = std::function<void(const Step&)>;

    Progress() = default;
    Progress(std::stop_token stop, Listener listener)
        : m_stop(std::move(stop)), m_listener(std::move(listener)) {}

    bool cancelled() const { return m_stop.stop_requested(); }

    /// For a part of the work whose steps are not worth showing. It is cancelled with this one.
    Progress quiet() const { return {m_stop, {}}; }
    void throwIfCancelled() const {
        if (cancelled()) {
            throw Cancelled();
        }
    }

    /// Also a cancellation point.
    void report(std::string activity, std::uint64_t done = 0, std::uint64_t total = 0) const {
        report(Step{std::move(activity), done, total});
    }

    void report(const Step& step) const {
        throwIfCancelled();
        if (m_listener) {
            m_listener(step);
        }
    }

private:
    std::stop_token m_stop;
    Listener m_listener;
};

} // namespace loupe
