#pragma once

#include "core/engine/architectures/vision/builder.h"

namespace loupe {

/// The layers from pooled features to class scores: one linear layer, or the Sequential that fine-tuning
/// put in its place, under any of the usual names.
Features buildHead(GraphBuilder& builder, Weights& weights, Assumptions& assumptions, Features pooled,
                   const std::string& usualActivation = "relu");

} // namespace loupe
