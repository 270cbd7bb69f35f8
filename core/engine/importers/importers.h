#pragma once

#include "core/engine/architectures/vision/classifier.h"

namespace loupe {

/// Whether the file is a .pt2 or TorchScript program.
bool hasGraph(const Checkpoint& checkpoint);

Classifier importClassifier(const Checkpoint& checkpoint, const ModelOptions& options, Device device,
                            Assumptions& assumptions, const Progress& progress);

} // namespace loupe
