#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/engine/graph/whole_graphs.h"

namespace loupe {

/// From the graph that the file holds, or else from the one that the user's Python exports.
Classifier importClassifier(const Checkpoint& checkpoint, const ModelConfig& config,
                            const ModelOptions& options, Device device, Assumptions& assumptions,
                            const Progress& progress);

/// The same, whatever its inputs and outputs are.
WholeGraphs importWhole(const Checkpoint& checkpoint, const ModelOptions& options, at::Device device,
                        const Progress& progress);

} // namespace loupe
