#pragma once

#include "core/engine/architectures/vision/classifier.h"

namespace loupe {

Classifier importClassifier(const Checkpoint& checkpoint, const ModelOptions& options, Device device,
                            Assumptions& assumptions, const Progress& progress);

} // namespace loupe
