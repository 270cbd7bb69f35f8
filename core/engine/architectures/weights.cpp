#include "core/engine/architectures/weights.h"

#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/roles.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/tensors.h"

#include <fmt/format.h>

namespace loupe {

Weights::Weights(const std::vector<NamedTensor>& tensors, std::string prefix, Device device,
                 const Progress& progress, SavedModules modules)
    : m_all(tensors), m_prefix(std::move(prefix)), m_device(torchDevice(device)), m_progress(progress),
      m_modules(std::move(modules)) {
    refuseParts(tensors);
    for (const NamedTensor& named : tensors) {
        // Profilers such as thop leave their counters in every module.
        if (!isTrainingState(named.name) && !named.name.ends_with("total_ops") &&
            !named.name.ends_with("total_params")) {
            m_ledger.give(named.name);
        }
        // A slash leads into another container, such as the optimizer's state.
        if (named.name.starts_with(m_prefix) && named.name.find('/', m_prefix.size()) == std::string::npos) {
            std::string key = named.name.substr(m_prefix.size());
            if (const std::size_t fused = key.rfind("in_proj_"); fused != std::string::npos) {
                key[fused + 7] =
                    '.'; // nn.MultiheadAttention keeps a linear layer's tensors under its own names
            }
            m_tensors.emplace(std::move(key), named);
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
    if (m_tensors.at(key).tensor->shape.empty()) {
        throw Misfit(fmt::format("{} is a single number", inQuotes(m_prefix + key)));
    }
    return m_tensors.at(key).tensor->shape;
}

at::Tensor Weights::take(const std::string& key, Type type) {
    m_progress.report("Loading the weights", ++m_taken, m_tensors.size());
    const std::int64_t count = elementCount(shape(key));
    const StoredTensor& stored = *m_tensors.at(key).tensor;
    if (stored.holdsCodes) {
        throw Error(fmt::format("{} holds quantised codes ({}), which cannot be run", inQuotes(key),
                                stored.quantisation),
                    "Use the model from before it was quantised.");
    }
    if (traits(stored.dtype).kind != DTypeKind::Float || count == 0) {
        throw Misfit(
            fmt::format("{} is {} of shape {}", inQuotes(key), stored.typeName(), formatShape(stored.shape)));
    }
    skip(key);
    const bool isLearnt = !contains(key, ".running_");
    m_parameters += isLearnt ? count : 0;
    at::Tensor loaded = (type == Type::Kept ? readInKeptType(stored) : readTensor(stored)).to(m_device);
    m_origins->add(loaded, m_tensors.at(key), isLearnt);
    return loaded;
}

void Weights::skip(const std::string& key) {
    if (has(key)) {
        m_ledger.use(m_tensors.at(key).name);
    }
}

void Weights::skipModule(const std::string& name) {
    for (const auto& [key, named] : m_tensors) {
        if (key.starts_with(name + '.') || key.starts_with(ownName() + name + '.')) {
            m_ledger.use(named.name);
        }
    }
}

std::string Weights::pathOf(const std::string& module) const {
    const std::string outermost = module.substr(0, module.find('.'));
    if (!hasModule(outermost)) {
        return m_prefix + module;
    }
    const auto& [key, named] = *m_tensors.lower_bound(outermost + '.');
    return named.name.substr(0, named.name.size() - key.size()) + module;
}

std::string Weights::ownName() const {
    return m_prefix.substr(containerOf(m_prefix).size());
}

bool Weights::adoptSibling(const std::string& name) {
    for (std::string outer = m_prefix; !outer.empty();) {
        outer.pop_back();
        outer.resize(outer.find_last_of("./") + 1);
        std::map<std::string, NamedTensor> sibling;
        for (const NamedTensor& named : m_all) {
            const bool isInIt =
                named.name.starts_with(outer + name + '.') || named.name.starts_with(outer + name + '/');
            if (isInIt && !named.name.starts_with(m_prefix)) {
                sibling.emplace(name + '.' + named.name.substr(outer.size() + name.size() + 1), named);
            }
        }
        if (sibling.empty()) {
            continue;
        }
        while (hasModule(name)) {
            auto own = m_tensors.extract(m_tensors.lower_bound(name + '.'));
            own.key() = (ownName().empty() ? "own." : ownName()) + own.key();
            m_tensors.insert(std::move(own));
        }
        m_tensors.merge(sibling);
        return true;
    }
    return false;
}

std::string Weights::moduleNamed(const std::string& name) {
    if (adoptSibling(name) || hasModule(name)) {
        return name;
    }
    const std::string inside = name.starts_with(ownName()) ? name.substr(ownName().size()) : name;
    return hasModule(inside) ? inside : "";
}

std::optional<std::pair<at::Tensor, at::Tensor>> Weights::takeInputStatistics(std::int64_t channels) {
    if (const SavedModule* step = m_modules.normalisation()) {
        m_ledger.useWhere([&](const std::string& name) { return name.starts_with(step->path + '.'); });
        return std::pair(step->perChannel("mean").to(m_device), step->perChannel("std").to(m_device));
    }
    for (const NamedTensor& mean : m_all) {
        const std::size_t stem = mean.name.size() - std::min<std::size_t>(mean.name.size(), 4);
        if (!mean.name.ends_with("mean") || containerOf(mean.name) != containerOf(m_prefix) ||
            mean.tensor->elementCount() != channels ||
            hasWord(mean.name, "/._", {"running", "target", "label", "y", "output"}) ||
            isSecondCopy(mean.name) != isSecondCopy(m_prefix)) {
            continue;
        }
        const auto deviation =
            std::ranges::find(m_all, mean.name.substr(0, stem) + "std", &NamedTensor::name);
        if (deviation != m_all.end() && deviation->tensor->elementCount() == channels) {
            m_ledger.use(mean.name);
            m_ledger.use(deviation->name);
            return std::pair(readTensor(*mean.tensor).view({channels, 1, 1}).to(m_device),
                             readTensor(*deviation->tensor).view({channels, 1, 1}).to(m_device));
        }
    }
    return std::nullopt;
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
        if (entry->second.tensor->shape.size() == 2) {
            return entry->second.tensor->shape;
        }
    }
    return {};
}

} // namespace loupe
