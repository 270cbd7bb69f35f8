#pragma once

#include "core/base/file.h"
#include "core/tensor/walk.h"

#include <map>
#include <set>

namespace loupe {

/// Finds the base's key for an adapter's. An adapter has the modules' names, and transformers saves some
/// models under older ones. A model with a head has one more part before its keys than the bare one, and
/// versions put "model" in different places.
class BaseKeys {
public:
    /// The config beside `base` tells the model's type.
    BaseKeys(const std::vector<NamedTensor>& tensors, const Path& base);

    /// Empty unless there is exactly one.
    std::string find(const std::string& key) const;

private:
    std::string findAsItIs(const std::string& key) const;
    std::string asSaved(const std::string& key) const;

    std::set<std::string> m_exact;
    std::multimap<std::string, std::string> m_plain;
    std::multimap<std::string, std::string> m_headless;
    std::map<std::string, std::string> m_savedNames; ///< of modules, with "#" for each number
};

} // namespace loupe
