#include "core/engine/importers/module_trail.h"

#include <algorithm>
#include <span>

namespace loupe {

void ModuleTrail::moveTo(const std::vector<Call>& calls) {
    const std::size_t shared = std::ranges::mismatch(m_calls, calls).in1 - m_calls.begin();
    for (; m_calls.size() > shared; m_calls.pop_back()) {
        m_recorder.leave(m_latest);
    }
    for (const Call& call : std::span(calls).subspan(shared)) {
        m_calls.push_back(call);
        m_recorder.enter(call.name);
        m_latest = {};
    }
}

void ModuleTrail::noteResult(const c10::IValue& result) {
    if (result.isTensor() && m_recorder.dependsOnInput(result)) {
        m_latest = result;
    }
}

} // namespace loupe
