#pragma once

#include "core/saliency/classifier_facts.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {

/// Of the resized picture's short side: 224 of 256.
inline constexpr double kUsualCropShare = 0.875;

/// A recipe in the words that the user would give it in.
struct RecipeProposals {
    Proposal resize;
    Proposal crop;
    Proposal interpolation;
    Proposal mean;
    Proposal deviation;
    bool cropRoundsDown = false;
};

/// "224" or "224x320".
std::string heightByWidth(double height, double width);
/// With commas between, and to float32's precision.
std::string numberList(const std::vector<double>& numbers);

/// From what the model's files state, and else from what is usual for such weights.
RecipeProposals proposeRecipe(const ClassifierFacts& classifier, const ModelConfig& config,
                              const Path& weights);

} // namespace loupe
