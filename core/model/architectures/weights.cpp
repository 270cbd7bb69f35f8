#include "core/model/architectures/weights.h"

#include "core/base/text.h"
#include "core/tensor/read_tensor.h"

#include <fmt/format.h>

namespace loupe {

Weights::Weights(const std::vector<NamedTensor>& tensors, std::string prefix, Device device,
                 const Progress& progress)
    : m_all(tensors), m_prefix(std::move(prefix)), m_device(device == Device::Cuda ? at::kCUDA : at::kCPU),
      m_progress(progress) {
    for (const NamedTensor& named : tensors) {
        // A slash leads into another container, such as the optimizer's state.
        if (named.name.starts_with(m_prefix) && named.name.find('/', m_prefix.size()) == std::string::npos) {
            m_tensors.emplace(named.name.substr(m_prefix.size()), named.tensor);
        }
    }
}

bool Weights::hasModule(const std::string& name) const {
    const auto first = m_tensors.lower_bound(name + '.');
    return first != m_tensors.end() && first->first.starts_with(name + '.');
}

const Shape& Weights::shape(const std::string& key) const {
    if (!has(key)) {
        throw misfit(fmt::format("{} is missing", inQuotes(m_prefix + key)));
    }
    return m_tensors.at(key)->shape;
}

at::Tensor Weights::take(const std::string& key) {
    m_progress.report("Loading the weights", m_taken.size(), m_tensors.size());
    const std::int64_t count = elementCount(shape(key));
    const StoredTensor& stored = *m_tensors.at(key);
    if (traits(stored.dtype).kind != DTypeKind::Float || count == 0) {
        throw misfit(
            fmt::format("{} is {} of shape {}", inQuotes(key), stored.typeName(), formatShape(stored.shape)));
    }
    skip(key);
    m_parameters += contains(key, ".running_") ? 0 : count;
    return readTensor(stored).to(m_device);
}

bool Weights::adoptSibling(const std::string& name) {
    for (std::string outer = m_prefix; !outer.empty();) {
        outer.pop_back();
        outer.resize(outer.find_last_of("./") + 1);
        for (const NamedTensor& named : m_all) {
            if (named.name.starts_with(outer + name + '.')) {
                m_tensors.emplace(named.name.substr(outer.size()), named.tensor);
            }
        }
        if (hasModule(name)) {
            return true;
        }
    }
    return false;
}

std::vector<std::string> Weights::unused() const {
    std::vector<std::string> keys;
    for (const auto& [key, tensor] : m_tensors) {
        // Profilers such as thop leave their counters in every module.
        if (!m_taken.contains(key) && !key.ends_with("total_ops") && !key.ends_with("total_params")) {
            keys.push_back(key);
        }
    }
    return keys;
}

bool Weights::isInsideUsedModule(const std::string& key) const {
    const std::string module = key.substr(0, key.find('.')) + '.';
    const auto first = m_taken.lower_bound(module);
    return first != m_taken.end() && first->starts_with(module);
}

Error misfit(const std::string& detail) {
    return Error("unknown architecture: it is like a ResNet, but " + detail,
                 "Inspect the file to see what it holds.");
}

} // namespace loupe
