#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/writers/writers.h"

#include <span>
#include <string>
#include <vector>

namespace loupe {

/// Settings on their way into an output that has only text for them. Each is kept, or is named in a warning.
class CarriedSettings {
public:
    enum class Scope { All, Model }; ///< the latter leaves out an optimizer's settings, with its tensors

    /// What the format keeps apart from its tensors.
    void addMetadataOf(const Checkpoint& checkpoint);
    /// Each largest part of a plain tree that has no tensor: a scalar as text, and a container as JSON.
    void addTree(const Value& plain, Scope scope = Scope::All);
    /// Drops those on which the other checkpoint does not agree.
    void keepSharedWith(const CarriedSettings& other);

    const Metadata& metadata() const { return m_kept; }
    void addWarnings(std::vector<std::string>& warnings) const;

private:
    void add(const std::string& name, const Value& value);

    Metadata m_kept;
    std::vector<std::string> m_unfit;
    std::vector<std::string> m_hidden;
    std::vector<std::string> m_differing;
    std::int64_t m_room = 50'000'000; ///< half of what a safetensors header may hold
};

} // namespace loupe
