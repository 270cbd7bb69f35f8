#pragma once

#include "core/engine/architectures/vision/architectures.h"

namespace loupe {

/// States what timm's name for an architecture settles, and what its `model_args` change. Throws for an
/// architecture that has not been checked against timm, and for an argument that is not built.
void stateTimmConfig(const Architecture& architecture, const ModelConfig& config, Assumptions& assumptions);

/// The same for a checkpoint whose training settings name one of timm's architectures, as those of its
/// train.py do.
void stateTimmTraining(const Architecture& architecture, const TrainingSettings& training,
                       Assumptions& assumptions);

} // namespace loupe
