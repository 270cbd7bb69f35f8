#pragma once

#include "core/protocol/engine_process.h"

namespace loupe {

/// A model that the engine holds until this is destroyed. If that engine has ended, the next call starts
/// another and loads the model again. Threads may share it.
class EngineModel {
public:
    EngineModel() = default;
    ~EngineModel();
    EngineModel(const EngineModel&) = delete;
    EngineModel& operator=(const EngineModel&) = delete;

    /// Once, before any other call. The reply must list the `files` that were read.
    template <class Facts, class... Arguments>
    Facts load(EngineCall<Facts, Arguments...> loading, const Progress& progress,
               const std::type_identity_t<Arguments>&... arguments) {
        m_loading = {.name = loading.name, .body = packed(std::tie(arguments...))};
        auto facts = unpacked<Facts>(exchange(std::nullopt, progress, {}));
        for (const Path& file : facts.files) {
            m_stamps[file] = stampOf(file);
        }
        return facts;
    }

    template <class Reply, class... Arguments>
    Reply call(EngineCall<Reply, Arguments...> wanted, const Progress& progress,
               const std::type_identity_t<Arguments>&... arguments) const {
        return callInParts(wanted, progress, {}, arguments...);
    }

    /// For a call that sends its result so far, from time to time.
    template <class Reply, class... Arguments>
    Reply callInParts(EngineCall<Reply, Arguments...> wanted, const Progress& progress,
                      const std::type_identity_t<std::function<void(Reply)>>& take,
                      const std::type_identity_t<Arguments>&... arguments) const {
        return unpacked<Reply>(exchange(Message{.name = wanted.name, .body = packed(std::tie(arguments...))},
                                        progress, [&](const Packed& part) { take(unpacked<Reply>(part)); }));
    }

    /// For a call on another model that takes this one too.
    std::uint64_t numberInEngine(const Progress& progress) const;

private:
    /// Without a request, the reply is that of the loading.
    Packed exchange(std::optional<Message> request, const Progress& progress, const TakePart& takePart) const;
    Packed loadInto(const std::shared_ptr<EngineProcess>& engine, const Progress& progress) const;

    Message m_loading;
    std::map<Path, FileStamp> m_stamps;
    mutable std::timed_mutex m_mutex;
    mutable std::weak_ptr<EngineProcess> m_holder;
    mutable std::uint64_t m_number = 0;
};

} // namespace loupe
