#pragma once

#include "core/base/ledger.h"
#include "core/base/progress.h"
#include "core/engine/architectures/saved_modules.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/weight_origins.h"
#include "core/tensor/walk.h"

#include <ATen/core/Tensor.h>

#include <map>
#include <optional>

namespace loupe {

/// One network's tensors by their state-dict keys, with a ledger of all the model's: those under its prefix,
/// and those that stand beside it under their whole names.
class Weights {
public:
    Weights(const std::vector<NamedTensor>& tensors, std::string prefix, Device device,
            const Progress& progress, SavedModules modules = {});

    /// Empty unless the model was pickled whole.
    const SavedModules& modules() const { return m_modules; }

    bool has(const std::string& key) const { return m_tensors.contains(key); }
    bool hasModule(const std::string& name) const;
    /// name.0, name.1 and so on, up to the first gap.
    std::vector<std::string> numberedIn(const std::string& name) const;
    /// Empty if the module has none.
    Shape firstMatrixIn(const std::string& name) const;
    /// Throws if the key is missing.
    const Shape& shape(const std::string& key) const;
    enum class Type { Float32, Kept };
    /// A copy on the device. See keptTypeOf().
    at::Tensor take(const std::string& key, Type type = Type::Float32);
    /// Marks a key as one that the forward pass does without.
    void skip(const std::string& key);
    void skipModule(const std::string& name);
    /// The same for each whose whole name passes.
    void skipWhere(const std::function<bool(const std::string&)>& isHarmless) {
        m_ledger.useWhere(isHarmless);
    }

    /// Adds a module that stands beside the network, as a head beside "backbone.". False if there is none.
    /// One of the network's own that has this name moves to its whole name.
    bool adoptSibling(const std::string& name);
    /// The key of a module that the user has named, beside the network or in it. Empty if there is none.
    std::string moduleNamed(const std::string& name);

    /// The mean and the deviation that a wrapper keeps as buffers or in a Normalize, each as [channels, 1,
    /// 1].
    std::optional<std::pair<at::Tensor, at::Tensor>> takeInputStatistics(std::int64_t channels);

    /// The whole name of a module, under which the file may state its settings.
    std::string pathOf(const std::string& module) const;

    /// By their whole names.
    std::vector<std::string> unused() const { return m_ledger.unused(); }
    std::int64_t parameterCount() const { return m_parameters; }
    at::Device device() const { return m_device; }
    /// Of all that has been taken.
    const std::shared_ptr<WeightOrigins>& origins() const { return m_origins; }

private:
    /// Without the checkpoint's key, as in "backbone.".
    std::string ownName() const;

    const std::vector<NamedTensor>& m_all;
    std::string m_prefix;
    at::Device m_device;
    const Progress& m_progress;
    std::map<std::string, NamedTensor> m_tensors; ///< by key, with their whole names
    SavedModules m_modules;
    Ledger m_ledger;
    std::size_t m_taken = 0;
    std::int64_t m_parameters = 0;
    std::shared_ptr<WeightOrigins> m_origins = std::make_shared<WeightOrigins>();
};

/// The weights bear a known architecture's signature, but do not fit it.
class Misfit : public Error {
public:
    using Error::Error;
};

} // namespace loupe
