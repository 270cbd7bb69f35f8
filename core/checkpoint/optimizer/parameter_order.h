#pragma once

#include "core/tensor/walk.h"

namespace loupe {

/// Places in `tensors`, in the order in which a model of transformers registers them, which a safetensors
/// file does not keep. Without a known `modelType` there is one order for each type that has all of their
/// modules. None if no type has.
std::vector<std::vector<std::size_t>> registrationOrders(const std::vector<NamedTensor>& tensors,
                                                         const std::string& modelType);

} // namespace loupe
