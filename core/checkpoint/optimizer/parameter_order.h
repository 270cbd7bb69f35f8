#pragma once

#include "core/base/file.h"
#include "core/tensor/walk.h"

namespace loupe {

/// Places in `tensors`, in the order in which a model of transformers registers them, which a safetensors
/// file does not keep. Unless the config beside `model` names a known type, there is one order for each type
/// that has all of their modules. None if no type has.
std::vector<std::vector<std::size_t>> registrationOrders(const std::vector<NamedTensor>& tensors,
                                                         const Path& model);

} // namespace loupe
