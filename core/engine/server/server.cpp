#include "core/engine/server/server.h"

#include "core/engine/kernels/reused_buffers.h"
#include "core/engine/server/handlers.h"

#include <ATen/Parallel.h>
#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace loupe {
namespace {

constexpr auto kStepInterval = std::chrono::milliseconds(30);

/// Runs each task at once, on the thread that was last idle: LibTorch keeps a team of threads and its buffers
/// for each caller.
class Workers {
public:
    /// The task returns its last step, which runs once its thread can take the next.
    using Task = std::function<std::function<void()>()>;

    void start(Task task) {
        const std::scoped_lock lock(m_mutex);
        if (m_idle.empty()) {
            m_idle.push_back(&m_all.emplace_back());
            std::thread(&Workers::work, this, m_idle.back()).detach();
        }
        m_idle.back()->task = std::move(task);
        m_idle.back()->ready.notify_one();
        m_idle.pop_back();
    }

private:
    struct Worker {
        Task task;
        std::condition_variable ready;
    };

    void work(Worker* worker) {
        while (true) {
            std::unique_lock lock(m_mutex);
            worker->ready.wait(lock, [&] { return worker->task != nullptr; });
            lock.unlock();
            const std::function<void()> lastStep = std::exchange(worker->task, {})();
            lock.lock();
            m_idle.push_back(worker);
            lock.unlock();
            lastStep();
        }
    }

    std::mutex m_mutex;
    std::deque<Worker> m_all;
    std::vector<Worker*> m_idle;
};

class Server {
public:
    explicit Server(int output) : m_output(output) {}

    void take(Message message) {
        std::any closed; // freed outside the lock
        const std::scoped_lock lock(m_mutex);
        if (message.kind == Message::Kind::Call) {
            const std::stop_token stop = m_stops[message.call].get_token();
            const std::any model = m_models.contains(message.model) ? m_models.at(message.model) : std::any();
            m_workers.start([this, stop, model, request = std::move(message)] {
                return [this, reply = answer(request, model, stop)] { send(reply); };
            });
        } else if (message.kind == Message::Kind::Close) {
            closed = std::move(m_models[message.model]);
            m_models.erase(message.model);
        } else if (m_stops.contains(message.call)) {
            m_stops.at(message.call).request_stop();
        }
    }

private:
    Message answer(const Message& request, std::any model, const std::stop_token& stop) {
        const bool loads = !model.has_value();
        const Progress progress(stop, stepSender(request.call));
        const auto sendPart = [&](Packed part) {
            send({.kind = Message::Kind::Part, .call = request.call, .body = std::move(part)});
        };
        const auto otherModel = [this](std::uint64_t number) {
            const std::scoped_lock lock(m_mutex);
            return m_models.contains(number) ? m_models.at(number) : std::any();
        };
        Message reply{Message::Kind::Reply, request.call};
        try {
            reply.body = handlerOf(request.name)({request.body, model, progress, sendPart, otherModel});
        } catch (const Cancelled&) {
            reply.kind = Message::Kind::Cancelled;
        } catch (...) {
            reply.kind = Message::Kind::Failure;
            reply.body = packedError(currentError());
        }
        const std::scoped_lock lock(m_mutex);
        if (loads && reply.kind == Message::Kind::Reply && !stop.stop_requested()) {
            m_models[request.model] = std::move(model);
        }
        m_stops.erase(request.call);
        return reply;
    }

    Progress::Listener stepSender(std::uint64_t call) {
        return [this, call, activity = std::string(),
                next = std::chrono::steady_clock::time_point()](const Progress::Step& step) mutable {
            const auto now = std::chrono::steady_clock::now();
            if (step.activity != activity || now >= next) {
                activity = step.activity;
                next = now + kStepInterval;
                send({.kind = Message::Kind::Step, .call = call, .body = packed(step)});
            }
        };
    }

    void send(const Message& message) {
        const std::string bytes = encodeMessage(message);
        const std::scoped_lock lock(m_writing);
        for (std::string_view rest = bytes; !rest.empty();) {
            const ssize_t count = ::write(m_output, rest.data(), rest.size());
            if (count < 0 && errno != EINTR) {
                std::_Exit(1);
            }
            rest.remove_prefix(std::max<ssize_t>(count, 0));
        }
    }

    int m_output;
    std::mutex m_writing;
    std::mutex m_mutex;
    std::map<std::uint64_t, std::any> m_models;
    std::map<std::uint64_t, std::stop_source> m_stops;
    Workers m_workers;
};

/// LLVM's OpenMP notes each process in shared memory, and removes the note only at an orderly exit. A process
/// that is killed while it writes leaves an empty note, on which the next one with its id dies of a bus
/// error.
void startOpenMpWithoutNote() {
    const std::string note =
        "/__KMP_REGISTERED_LIB_" + std::to_string(::getpid()) + '_' + std::to_string(::getuid());
    ::shm_unlink(note.c_str());
    at::get_num_threads();
    ::shm_unlink(note.c_str());
}

} // namespace

void serveCalls(int input, int output) {
    startOpenMpWithoutNote();
    installTensorAllocator();
    Server server(output);
    for (MessageReader reader; reader.readFrom(input);) {
        if (std::optional<Message> message = reader.take()) {
            server.take(std::move(*message));
        }
    }
    std::_Exit(0); // with any work that is still running
}

} // namespace loupe
