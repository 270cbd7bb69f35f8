#pragma once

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

/// By the usual names ("state_dict", "model"), or else by size. An EMA copy is the last choice.
/// `root`, the tree that the tensors are from, tells where a state dict has containers inside it.
StateDict findStateDict(const std::vector<NamedTensor>& tensors, const Value* root = nullptr);

/// Whether a tensor belongs to an optimizer, a scheduler or a random generator.
bool isTrainingState(std::string_view name);

/// Whether a path names weights that are kept beside the trained ones, such as their moving average.
bool isSecondCopy(std::string_view path);

/// By its name, or by the end of its name where only one ends so. Throws, with the nearest names, if there is
/// none.
const NamedTensor& findTensor(const std::vector<NamedTensor>& tensors, const std::string& name);

} // namespace loupe
