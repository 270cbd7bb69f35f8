#include "core/engine/graph/weight_origins.h"

#include <algorithm>

namespace loupe {

void WeightOrigins::add(const at::Tensor& loaded, const NamedTensor& stored, bool isLearnt) {
    const std::optional<StoragePlace> place = storagePlaceOf(*stored.tensor);
    if (place && !m_stored.try_emplace(*place, m_weights.size()).second) {
        return derive(loaded, {m_stored.at(*place)});
    }
    add(loaded, stored.name, isLearnt);
}

void WeightOrigins::add(const at::Tensor& loaded, const std::string& name, bool isLearnt) {
    derive(loaded, {static_cast<int>(m_weights.size())});
    m_weights.push_back({name, loaded.sizes().vec(), isLearnt});
}

void WeightOrigins::derive(const at::Tensor& made, const std::vector<int>& weights) {
    if (weights.empty() || !made.defined() || !made.has_storage()) {
        return;
    }
    const c10::Storage& storage = made.storage();
    std::vector<int>& known =
        m_origins.try_emplace(storage.unsafeGetStorageImpl(), Origins{storage.getWeakStorageImpl()})
            .first->second.weights;
    for (const int weight : weights) {
        if (std::ranges::count(known, weight) == 0) {
            known.push_back(weight);
        }
    }
}

std::vector<int> WeightOrigins::of(const at::Tensor& tensor) const {
    if (!tensor.defined() || !tensor.has_storage()) {
        return {};
    }
    const auto found = m_origins.find(tensor.storage().unsafeGetStorageImpl());
    return found == m_origins.end() ? std::vector<int>() : found->second.weights;
}

} // namespace loupe
