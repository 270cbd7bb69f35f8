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
            std::string key = named.name.substr(m_prefix.size());
            if (const std::size_t fused = key.rfind("in_proj_"); fused != std::string::npos) {
                key[fused + 7] =
                    '.'; // nn.MultiheadAttention keeps a linear layer's tensors under its own names
            }
            m_tensors.emplace(std::move(key), named.tensor);
        }
    }
}

bool Weights::hasModule(const std::string& name) const {
    const auto first = m_tensors.lower_bound(name + '.');
    return first != m_tensors.end() && first->first.starts_with(name + '.');
}

const Shape& Weights::shape(const std::string& key) const {
    if (!has(key)) {
        throw Misfit(fmt::format("{} is missing", inQuotes(m_prefix + key)));
    }
    if (m_tensors.at(key)->shape.empty()) {
        throw Misfit(fmt::format("{} is a single number", inQuotes(m_prefix + key)));
    }
    return m_tensors.at(key)->shape;
}

at::Tensor Weights::take(const std::string& key) {
    m_progress.report("Loading the weights", m_taken.size(), m_tensors.size());
    const std::int64_t count = elementCount(shape(key));
    const StoredTensor& stored = *m_tensors.at(key);
    if (traits(stored.dtype).kind != DTypeKind::Float || count == 0) {
        throw Misfit(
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

std::vector<std::string> Weights::numberedIn(const std::string& name) const {
    std::vector<std::string> parts;
    while (hasModule(fmt::format("{}.{}", name, parts.size()))) {
        parts.push_back(fmt::format("{}.{}", name, parts.size()));
    }
    return parts;
}

Shape Weights::firstMatrixIn(const std::string& name) const {
    for (auto entry = m_tensors.lower_bound(name + '.');
         entry != m_tensors.end() && entry->first.starts_with(name + '.'); ++entry) {
        if (entry->second->shape.size() == 2) {
            return entry->second->shape;
        }
    }
    return {};
}

} // namespace loupe
