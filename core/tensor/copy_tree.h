#pragma once

#include "core/tensor/walk.h"

namespace loupe {

struct CopyRules {
    /// What to put in a tensor's place; null leaves it out.
    std::function<SharedTensor(const NamedTensor&)> tensor;
    /// A tensor's key in the dict that holds it.
    std::function<std::string(const std::string&)> key;
    /// Leave out all but the tensors and the containers above them.
    bool tensorsOnly = false;
    /// Also leave out the tensors that a module has but does not save.
    bool savedOnly = false;
};

/// A copy that is only dicts, lists, tuples, scalars, symbols and tensors, without cycles, and whose tensors
/// have the same paths. An object becomes a dict or tuple of its fields, and a module its state dict.
const Value& plainCopy(const Value& root, ValueArena& arena, const CopyRules& rules);

} // namespace loupe
