#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

/// The lines of Python that turn these weights, with the user's own class, into a .pt2 file. Empty if PyTorch
/// does not load the file, or should not.
std::string exportRecipe(const Checkpoint& checkpoint);

} // namespace loupe
