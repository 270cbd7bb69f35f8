#pragma once

#include "core/engine/architectures/weights.h"

#include <array>

namespace loupe {

/// What one library calls the parts of a vision transformer. A block's parts are relative to the block.
struct VitNames {
    std::string patches;
    std::vector<std::string> prefixTokens; ///< in their order; a model has some of them
    std::string positions;
    std::string block; ///< a pattern for its number
    std::string attentionNorm;
    std::string attention;
    /// One fused projection, or one each for query, key and value.
    std::vector<std::string> projections;
    std::string attentionOutput;
    std::string mlpNorm;
    std::string expansion;
    std::string activation;
    std::string contraction;
    std::string lastNorm;
    /// Of a distilled DeiT: for the class token and the distillation token.
    std::array<std::string, 2> twinHeads;
    bool isTransformers = false;
};

VitNames vitNamesOf(const Weights& weights);

} // namespace loupe
