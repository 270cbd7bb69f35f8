#include "core/protocol/engine_model.h"

#include <atomic>

namespace loupe {

EngineModel::~EngineModel() {
    if (const std::shared_ptr<EngineProcess> engine = m_holder.lock()) {
        engine->close(m_number);
    }
}

Packed EngineModel::exchange(std::optional<Message> request, const Progress& progress,
                             const TakePart& takePart) const {
    while (true) {
        try {
            std::unique_lock lock(m_mutex, std::defer_lock);
            while (!lock.try_lock_for(std::chrono::milliseconds(20))) { // another thread is loading it again
                progress.throwIfCancelled();
            }
            const std::shared_ptr<EngineProcess> engine = runningEngine();
            if (!request) {
                return loadInto(engine, progress);
            }
            if (m_holder.lock() != engine) {
                loadInto(engine, progress);
            }
            request->model = m_number;
            lock.unlock();
            return engine->call(*request, progress, takePart);
        } catch (const EngineReplaced&) {
            progress.report("Starting the engine again");
        }
    }
}

std::uint64_t EngineModel::numberInEngine(const Progress& progress) const {
    std::unique_lock lock(m_mutex);
    if (m_holder.lock() != runningEngine()) {
        lock.unlock();
        exchange(std::nullopt, progress, {});
        lock.lock();
    }
    return m_number;
}

Packed EngineModel::loadInto(const std::shared_ptr<EngineProcess>& engine, const Progress& progress) const {
    // Other weights would give other results under the old name, and another script was never trusted.
    for (const auto& [file, stamp] : m_stamps) {
        if (stampOf(file) != stamp) {
            throw Error("it has changed since the model was loaded", "Open the model again.", file)
                .ofKind(Error::Kind::Unfinished);
        }
    }
    static std::atomic<std::uint64_t> lastNumber = 0;
    Message loading = m_loading;
    loading.model = m_number = ++lastNumber;
    try {
        Packed facts = engine->call(loading, progress, {});
        m_holder = engine;
        return facts;
    } catch (...) {
        engine->close(m_number); // it may have been loaded just as it was cancelled
        throw;
    }
}

} // namespace loupe
