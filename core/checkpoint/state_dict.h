#pragma once

#include "core/checkpoint/roles.h"
#include "core/tensor/walk.h"

namespace loupe {

/// A model's weights, out of all that a training checkpoint holds.
struct StateDict {
    std::string prefix;               ///< the path of its container, with the closing slash
    std::vector<NamedTensor> tensors; ///< under their own keys
    /// The containers that hold them, where several networks are equally likely and so all are kept.
    std::vector<std::string> networks;
    std::vector<std::string> leftOut; ///< other containers of weights, such as an EMA copy
    const Value* whole = nullptr;     ///< the container, if it is a module or came from state_dict()
};

/// By the usual names ("state_dict", "model"), or else by size, with any other network that stands beside it,
/// such as a head. An EMA copy is the last choice. `root`, the tree that the tensors are from, tells where a
/// state dict has containers inside it.
StateDict findStateDict(const std::vector<NamedTensor>& tensors, const Value* root = nullptr);

/// For Keras, TensorFlow and Flax, where containers are layers: all but the optimizer and any average of the
/// weights is then the state dict, whatever the layers are called.
const Value& asOneModel(const Value& root, ValueArena& arena);

/// Whether the state dicts under these prefixes of two files may be one network at two times.
bool mayBeOneNetwork(std::string_view prefix, std::string_view other);

/// By its name, or by the end of its name where only one ends so. Throws, with the nearest names, if there is
/// none.
const NamedTensor& findTensor(const std::vector<NamedTensor>& tensors, const std::string& name);

} // namespace loupe
