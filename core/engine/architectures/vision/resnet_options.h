#pragma once

#include "core/engine/architectures/weights.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {

/// What the shapes of a torchvision or timm ResNet do not tell.
struct ResNetOptions {
    std::int64_t stemStride = 2;
    bool stemPool = true;
    std::int64_t firstStageStride = 1;
    bool strideInFirstConvolution = false;
    std::int64_t outputStride = 32;
    std::string activation;
    std::string antiAlias;
    std::string globalPool;
    Proposal epsilon;
    Proposal normGroups;
};

ResNetOptions chooseResNetOptions(const Weights& weights, const ModelConfig& config,
                                  Assumptions& assumptions);

} // namespace loupe
