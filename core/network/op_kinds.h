#pragma once

#include "core/protocol/outline.h"

namespace loupe {

/// What an operator is for, whichever library named it.
enum class OpKind {
    Convolution,
    Linear,
    Embedding,
    Attention, ///< also a product of two computed values, and a recurrent layer
    Norm,
    Activation,
    Pooling, ///< also resizing and reductions
    Arithmetic,
    Join,
    Rearrangement,
    Other,
};

OpKind kindOf(const Outline& outline, const Outline::Node& node);

/// Whether the kind has a matrix, a kernel or a table of weights.
inline bool isWeighted(OpKind kind) {
    return kind <= OpKind::Embedding;
}

/// Whether it sets negative values to zero, so that a unit can be dead.
bool isRectifier(const Outline::Node& node);
bool isBatchNorm(const Outline::Node& node);

/// "Conv 3×3, stride 2", "BatchNorm" or "ReLU".
std::string titleOf(const Outline& outline, const Outline::Node& node);

} // namespace loupe
