#include "core/protocol/engine_process.h"

#include "core/base/text.h"
#include "core/protocol/libtorch.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>
#include <ranges>

namespace loupe {
namespace {

using namespace std::chrono_literals;

/// A signal handler may cancel, and can wake nobody.
constexpr auto kCancelPoll = 20ms;
/// The engine stops between two operators, but one operator or a script's own loop may take any time.
constexpr auto kTimeToStop = 750ms;

Error deathOf(ChildProcess& child) {
    child.kill(); // in case it has only closed its streams
    const int status = child.wait();
    const bool wasKilled = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    std::string how = fmt::format("exited with status {}", WEXITSTATUS(status));
    if (wasKilled) {
        how = "was killed";
    } else if (WIFSIGNALED(status)) {
        how = fmt::format("was ended by a signal ({})", lowerCase(::strsignal(WTERMSIG(status))));
    }
    if (const std::string lastWords = child.lastErrorLine(); !lastWords.empty() && !wasKilled) {
        how += ": " + printable(lastWords);
    }
    return Error("the engine, which runs the models, " + how,
                 wasKilled
                     ? "The usual cause is too little memory. Close other programs, or use a smaller model "
                       "or input."
                     : "Try again. If this model keeps ending it, try another device or another export of "
                       "the model.")
        .ofKind(Error::Kind::EngineStopped);
}

bool endsCall(const Message& answer) {
    return answer.kind >= Message::Kind::Reply;
}

std::mutex deathListenerMutex;
std::function<void(const Error&)> deathListener;

/// False if there is none.
bool tellListener(const Error& death) {
    const std::scoped_lock lock(deathListenerMutex);
    if (deathListener) {
        deathListener(death);
    }
    return deathListener != nullptr;
}

struct SharedEngine {
    std::mutex mutex;
    std::shared_ptr<EngineProcess> process;
};

SharedEngine& sharedEngine() {
    static SharedEngine shared;
    return shared;
}

} // namespace

EngineProcess::EngineProcess(Path libraries)
    : m_wakeUp(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      m_thread(&EngineProcess::supervise, this, std::move(libraries)) {}

EngineProcess::~EngineProcess() {
    {
        const std::scoped_lock lock(m_mutex);
        m_mustEnd = true;
    }
    wake();
    m_thread.join();
}

Packed EngineProcess::call(Message& request, const Progress& progress, const TakePart& takePart) {
    progress.throwIfCancelled();
    {
        const std::scoped_lock lock(m_mutex);
        request.call = ++m_lastCall;
        m_inboxes[request.call];
        m_outbox.push_back(encodeMessage(request));
    }
    wake();
    try {
        while (true) {
            Message answer = nextAnswer(request.call, progress);
            if (answer.kind == Message::Kind::Step) {
                progress.report(unpacked<Progress::Step>(answer.body));
            } else if (answer.kind == Message::Kind::Part) {
                takePart(answer.body);
            } else if (answer.kind == Message::Kind::Failure) {
                throw unpackedError(answer.body);
            } else {
                return std::move(answer.body);
            }
        }
    } catch (...) {
        forget(request.call);
        throw;
    }
}

Message EngineProcess::nextAnswer(std::uint64_t call, const Progress& progress) {
    std::unique_lock lock(m_mutex);
    std::deque<Message>& inbox = m_inboxes.at(call);
    while (!progress.cancelled() && inbox.empty() && !m_ending) {
        m_answered.wait_for(lock, kCancelPoll);
    }
    progress.throwIfCancelled();
    if (inbox.empty()) {
        m_isDeathUnreported = false;
        std::rethrow_exception(m_ending);
    }
    Message answer = std::move(inbox.front());
    inbox.pop_front();
    if (endsCall(answer)) {
        m_inboxes.erase(call);
    }
    return answer;
}

/// Cancels it, if the engine is still at work on it.
void EngineProcess::forget(std::uint64_t call) {
    const std::scoped_lock lock(m_mutex);
    const auto inbox = m_inboxes.extract(call);
    if (!inbox.empty() && std::ranges::none_of(inbox.mapped(), endsCall)) {
        m_outbox.push_back(encodeMessage({Message::Kind::Cancel, call}));
        m_cancelDeadlines[call] = Clock::now() + kTimeToStop;
        wake();
    }
}

void EngineProcess::close(std::uint64_t model) {
    const std::scoped_lock lock(m_mutex);
    m_outbox.push_back(encodeMessage({.kind = Message::Kind::Close, .model = model}));
    wake();
}

bool EngineProcess::hasEnded() const {
    const std::scoped_lock lock(m_mutex);
    return m_ending != nullptr;
}

void EngineProcess::throwUnreportedDeath() {
    const std::scoped_lock lock(m_mutex);
    if (std::exchange(m_isDeathUnreported, false)) {
        std::rethrow_exception(m_ending);
    }
}

void EngineProcess::wake() const {
    ::eventfd_write(m_wakeUp.number(), 1);
}

/// The engine is started here because the kernel ties its life to the thread that starts it.
void EngineProcess::supervise(const Path& libraries) {
    std::optional<Error> death;
    try {
        ChildProcess child({besideProgram("tensorloupe-engine")}, {.libraries = libraries});
        exchangeMessages(child);
    } catch (...) {
        death = currentError().ofKind(Error::Kind::EngineStopped);
    }
    const std::scoped_lock lock(m_mutex);
    m_ending = death ? std::make_exception_ptr(*death) : std::make_exception_ptr(EngineReplaced());
    m_isDeathUnreported = death && m_inboxes.empty() && !tellListener(*death);
    m_answered.notify_all();
}

void EngineProcess::exchangeMessages(ChildProcess& child) {
    MessageReader reader;
    while (true) {
        std::array streams{pollfd{child.channel(), POLLIN}, pollfd{child.errors(), POLLIN},
                           pollfd{m_wakeUp.number(), POLLIN}};
        int timeout = -1;
        {
            const std::scoped_lock lock(m_mutex);
            if (m_mustEnd || (!m_cancelDeadlines.empty() &&
                              std::ranges::min(m_cancelDeadlines | std::views::values) < Clock::now())) {
                return;
            }
            writeSome(child.channel());
            streams[0].events |= m_outbox.empty() ? 0 : POLLOUT;
            timeout = m_cancelDeadlines.empty() ? -1 : static_cast<int>(kCancelPoll.count());
        }
        ::poll(streams.data(), streams.size(), timeout);

        eventfd_t wakings = 0;
        ::eventfd_read(m_wakeUp.number(), &wakings);
        child.readErrors();
        if ((streams[0].revents & ~POLLOUT) != 0 && !reader.readFrom(child.channel())) {
            throw deathOf(child);
        }
        if (std::optional<Message> answer = reader.take()) {
            deliver(std::move(*answer));
        }
    }
}

void EngineProcess::writeSome(int channel) {
    while (!m_outbox.empty()) {
        const std::string_view rest = std::string_view(m_outbox.front()).substr(m_written);
        const ssize_t count = ::send(channel, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (std::cmp_less(count, rest.size())) {
            m_written += std::max<ssize_t>(count, 0);
            return;
        }
        m_outbox.pop_front();
        m_written = 0;
    }
}

void EngineProcess::deliver(Message answer) {
    const std::scoped_lock lock(m_mutex);
    if (endsCall(answer)) {
        m_cancelDeadlines.erase(answer.call);
    }
    if (const auto inbox = m_inboxes.find(answer.call); inbox != m_inboxes.end()) {
        inbox->second.push_back(std::move(answer));
        m_answered.notify_all();
    }
}

std::shared_ptr<EngineProcess> runningEngine() {
    auto& [mutex, process] = sharedEngine();
    const std::scoped_lock lock(mutex);
    if (process && process->hasEnded()) {
        std::exchange(process, nullptr)->throwUnreportedDeath();
    }
    if (!process) {
        process = std::make_shared<EngineProcess>(locateLibTorch());
    }
    return process;
}

void listenForIdleDeath(std::function<void(const Error&)> listener) {
    const std::scoped_lock lock(deathListenerMutex);
    deathListener = std::move(listener);
}

void stopEngine() {
    auto& [mutex, process] = sharedEngine();
    const std::scoped_lock lock(mutex);
    process.reset();
}

} // namespace loupe
