#pragma once

#include "core/saliency/model_facts.h"

namespace loupe {

std::string normalisationInWords(const Recipe& recipe);

/// The size and the normalisation in a few words: "224 × 224 from the centre, ImageNet's normalisation".
std::string summariseRecipe(const Recipe& recipe);

/// A name that the checkpoints of one training run share, and others do not: their folder, and their own name
/// without its epoch, step and score.
std::string runOf(const Path& checkpoint);

} // namespace loupe
