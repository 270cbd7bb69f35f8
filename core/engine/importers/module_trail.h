#pragma once

#include "core/engine/importers/recorder.h"

namespace loupe {

/// Tells a Recorder of a flat graph's modules, from the list of those that each node lies in.
class ModuleTrail {
public:
    struct Call {
        std::string name;
        std::string key; ///< differs between two calls of one module

        bool operator==(const Call&) const = default;
    };

    explicit ModuleTrail(Recorder& recorder) : m_recorder(recorder) {}

    /// Before a node runs. From the outermost module in.
    void moveTo(const std::vector<Call>& calls);
    /// After it has run. What a module computes last is taken as its output.
    void noteResult(const c10::IValue& result);

private:
    Recorder& m_recorder;
    std::vector<Call> m_calls;
    c10::IValue m_latest;
};

} // namespace loupe
