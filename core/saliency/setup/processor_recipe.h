#pragma once

#include "core/saliency/setup/recipe_proposals.h"

namespace loupe {

/// The steps of a transformers image processor. Throws for a class or a key that is not built.
RecipeProposals processorRecipe(const ModelConfig& config);

} // namespace loupe
