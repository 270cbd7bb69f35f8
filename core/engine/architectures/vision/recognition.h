#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {

/// Recognises an architecture from the names and shapes of a checkpoint's tensors, and builds it.
Classifier recogniseClassifier(const Checkpoint& checkpoint, const ModelConfig& config, Device device,
                               Assumptions& assumptions, const Progress& progress);

} // namespace loupe
