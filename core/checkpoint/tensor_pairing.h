#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/name_matching.h"

namespace loupe {

/// Two checkpoints' tensors, under their own names and laid out alike, and which of them are one layer.
struct TensorPairing {
    std::vector<NamedTensor> a;
    std::vector<NamedTensor> b;
    NameMatching matching;
    std::vector<std::size_t> placesInA; ///< of `a`, in its checkpoint's list
    std::vector<std::string> warnings;
};

TensorPairing pairTensors(const Checkpoint& a, const Checkpoint& b);

} // namespace loupe
