#pragma once

#include "core/model/classifier.h"
#include "core/model/model_config.h"

namespace loupe {

/// A recipe in the words that the user would give it in.
struct RecipeProposals {
    Proposal resize;
    Proposal crop;
    Proposal interpolation;
    Proposal mean;
    Proposal deviation;
    bool cropRoundsDown = false;
};

/// From the model's config where it has one, else from what is usual for such weights.
RecipeProposals proposeRecipe(const Classifier& classifier, const ModelConfig& config, const Path& weights);

} // namespace loupe
