#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/protocol/outline.h"

namespace loupe {

/// For weights whose graph is not known: a node for each module, and no edges. Of a training checkpoint, the
/// model's weights alone.
Outline outlineOfWeights(const Checkpoint& checkpoint);

/// Gives the learnt weights that no node uses a node of their own, so that the layers add up to the model.
void addUnusedWeights(Outline& outline);

/// For each of the outline's weights, its place among the checkpoint's tensors, or -1.
std::vector<int> tensorsOfWeights(const Outline& outline, const Checkpoint& checkpoint);

} // namespace loupe
