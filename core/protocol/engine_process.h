#pragma once

#include "core/protocol/child_process.h"
#include "core/protocol/message.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <thread>

namespace loupe {

/// Ends a call whose engine was killed because another call did not stop. It can simply be made again.
struct EngineReplaced : std::exception {};

using TakePart = std::function<void(const Packed&)>;

/// One run of tensorloupe-engine. Several threads may call it at once.
class EngineProcess {
public:
    /// Returns at once: calls wait for the engine to come up.
    explicit EngineProcess(Path libraries);
    ~EngineProcess();
    EngineProcess(const EngineProcess&) = delete;
    EngineProcess& operator=(const EngineProcess&) = delete;

    /// Waits for the reply, and passes on progress and parts on this thread. A cancel returns at once, and an
    /// engine that then does not stop soon is killed. The request is given its number.
    Packed call(Message& request, const Progress& progress, const TakePart& takePart);
    void close(std::uint64_t model);
    bool hasEnded() const;
    /// Once, if it died while no call was waiting and nobody was listening.
    void throwUnreportedDeath();

private:
    using Clock = std::chrono::steady_clock;

    Message nextAnswer(std::uint64_t call, const Progress& progress);
    void forget(std::uint64_t call);
    void wake() const;

    // These run on its own thread, which never blocks but in poll().
    void supervise(const Path& libraries);
    /// Returns when the engine should be killed, and throws when it has died.
    void exchangeMessages(ChildProcess& child);
    void writeSome(int channel);
    void deliver(Message answer);

    mutable std::mutex m_mutex;
    std::condition_variable m_answered;
    std::uint64_t m_lastCall = 0;
    std::deque<std::string> m_outbox;
    std::size_t m_written = 0; ///< of the first in the outbox
    std::map<std::uint64_t, std::deque<Message>> m_inboxes;
    std::map<std::uint64_t, Clock::time_point> m_cancelDeadlines;
    bool m_mustEnd = false;
    bool m_isDeathUnreported = false;
    std::exception_ptr m_ending; ///< what calls throw once it has ended
    Descriptor m_wakeUp;
    std::thread m_thread;
};

/// The engine that all models share, which is started if none runs.
std::shared_ptr<EngineProcess> runningEngine();
/// An engine that dies between calls makes the next call fail, unless someone listens for that. The listener
/// is called on another thread. An empty one ends the listening.
void listenForIdleDeath(std::function<void(const Error&)> listener);
/// Before the program ends.
void stopEngine();

} // namespace loupe
