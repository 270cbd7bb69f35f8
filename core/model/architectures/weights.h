#pragma once

#include "core/base/progress.h"
#include "core/model/device.h"
#include "core/tensor/walk.h"

#include <ATen/core/Tensor.h>

#include <map>
#include <set>

namespace loupe {

/// One network's tensors by their state-dict keys. It notes which are taken, so none is left out unseen.
class Weights {
public:
    Weights(const std::vector<NamedTensor>& tensors, std::string prefix, Device device,
            const Progress& progress);

    bool has(const std::string& key) const { return m_tensors.contains(key); }
    bool hasModule(const std::string& name) const;
    /// name.0, name.1 and so on, up to the first gap.
    std::vector<std::string> numberedIn(const std::string& name) const;
    /// Empty if the module has none.
    Shape firstMatrixIn(const std::string& name) const;
    /// Throws if the key is missing.
    const Shape& shape(const std::string& key) const;
    /// A float32 copy on the device.
    at::Tensor take(const std::string& key);
    /// Marks a key as one that the forward pass does without.
    void skip(const std::string& key) { m_taken.insert(key); }

    /// Adds a module that stands beside the network, as a head beside "backbone.". False if there is none.
    bool adoptSibling(const std::string& name);

    std::vector<std::string> unused() const;
    bool isInsideUsedModule(const std::string& key) const;
    std::int64_t parameterCount() const { return m_parameters; }
    at::Device device() const { return m_device; }

private:
    const std::vector<NamedTensor>& m_all;
    std::string m_prefix;
    at::Device m_device;
    const Progress& m_progress;
    std::map<std::string, TensorPart> m_tensors;
    std::set<std::string> m_taken;
    std::int64_t m_parameters = 0;
};

/// The weights bear a known architecture's signature, but do not fit it.
class Misfit : public Error {
public:
    using Error::Error;
};

} // namespace loupe
