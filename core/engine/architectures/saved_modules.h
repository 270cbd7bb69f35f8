#pragma once

#include "core/base/assumptions.h"
#include "core/tensor/value.h"

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

namespace loupe {

struct SavedModule {
    std::string path;
    const Value* value = nullptr;
    bool isLeaf = false;
    bool hasTensors = false;

    /// Without its package.
    std::string className() const;
    /// By the name of its operator, as "silu" and "softmax". Empty for any other module.
    std::string activation() const;
    /// An attribute that is one number for both axes, or one for each.
    Shape pair(const char* key) const;
    double number(const char* key, double usual) const;
    bool isTorchvisionsNormalize() const;
    /// Its mean or deviation, as [channels, 1, 1] in float32.
    at::Tensor perChannel(const char* key) const;
};

/// The modules of a model that was pickled whole, in their order. They state what its tensors do not:
/// strides, activations, pools.
class SavedModules {
public:
    SavedModules() = default;
    /// Those of the model that holds the network under this prefix.
    SavedModules(const Value& root, const std::string& prefix);

    const std::vector<SavedModule>& all() const { return m_modules; }
    /// Null if there is none.
    const SavedModule* find(const std::string& path) const;

    /// torchvision's Normalize, where it comes before the network. Otherwise null.
    const SavedModule* normalisation() const;
    /// The numbers that the modules around the network keep, such as a temperature, for their forward() to
    /// use.
    std::vector<std::string> numbersOfWrappers() const;

    /// What the builders must know beforehand.
    void stateSettings(Assumptions& assumptions) const;

private:
    std::string m_prefix;
    std::vector<SavedModule> m_modules;
};

} // namespace loupe
