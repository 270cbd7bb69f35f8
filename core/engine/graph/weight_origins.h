#pragma once

#include "core/protocol/outline.h"
#include "core/tensor/walk.h"

#include <ATen/core/Tensor.h>

namespace loupe {

/// Which of a file's tensors each of a graph's constants was made from. A view has those of its base. It
/// keeps no memory alive.
class WeightOrigins {
public:
    /// Tied tensors are one weight, under the first name.
    void add(const at::Tensor& loaded, const NamedTensor& stored, bool isLearnt);
    void add(const at::Tensor& loaded, const std::string& name, bool isLearnt);
    /// For a tensor that was computed from others.
    void derive(const at::Tensor& made, const std::vector<int>& weights);

    /// Places in all().
    std::vector<int> of(const at::Tensor& tensor) const;
    const std::vector<Outline::Weight>& all() const { return m_weights; }

private:
    struct Origins {
        /// Weak, so that no address comes up twice.
        c10::weak_intrusive_ptr<c10::StorageImpl> storage;
        std::vector<int> weights;
    };

    std::vector<Outline::Weight> m_weights;
    std::map<const c10::StorageImpl*, Origins> m_origins;
    std::map<StoragePlace, int> m_stored;
};

} // namespace loupe
