#pragma once

#include "core/tensor/value.h"

#include <functional>
#include <unordered_map>

namespace loupe {

/// Resolves the persistent ids of torch.save. A storage becomes a flat tensor over all of its elements.
class TorchStorages {
public:
    using Locate = std::function<Storage(const std::string& key)>;

    struct Known {
        std::shared_ptr<Storage> storage;
        int elementBytes = 1;
    };

    TorchStorages(ValueArena& arena, Locate locate) : m_arena(arena), m_locate(std::move(locate)) {}

    Value& operator()(const Value& id);
    const Known& at(const std::string& key) const;

private:
    ValueArena& m_arena;
    Locate m_locate;
    std::unordered_map<std::string, Known> m_known;
};

/// A flat tensor of the type that a class such as torch.FloatStorage holds, with no storage yet.
StoredTensor storageTensor(const Value& storageClass, std::int64_t elements);

} // namespace loupe
