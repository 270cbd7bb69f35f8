#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {

/// The lines of Python that turn these weights, with the user's own class or their library's, into a .pt2
/// file. Empty if PyTorch does not load the file, or should not.
std::string exportRecipe(const Checkpoint& checkpoint, const ModelConfig& config);

} // namespace loupe
