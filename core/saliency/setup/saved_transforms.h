#pragma once

#include "core/saliency/setup/recipe_proposals.h"

namespace loupe {

/// Applies a torchvision Compose that was pickled with the weights. Throws for a step that is not built.
void applySavedTransforms(const TrainingSettings& training, RecipeProposals& proposals);

} // namespace loupe
