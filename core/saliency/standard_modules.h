#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

/// The model that a checkpoint holds whole, if PyTorch's own classes make all of it, so that the pickle tells
/// what it computes. Null otherwise, and where weights lie beside it.
const Value* findStandardModule(const Checkpoint& checkpoint);

/// Whether a module calls its children in their order.
bool isSequential(const Value& module);

} // namespace loupe
