#pragma once

#include "core/model/architectures/weights.h"
#include "core/model/classifier.h"
#include "core/model/model_config.h"

#include <span>

namespace loupe {

struct Architecture {
    /// A key that marks the architecture. What precedes it in a tensor's name is the network's prefix.
    std::string_view signature;
    Classifier (*build)(Weights& weights, const ModelConfig& config, Assumptions& assumptions);
};

std::span<const Architecture> architectureTable();

/// With torchvision's and timm's names, which CIFAR ResNets borrow.
Classifier buildResNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions);
Classifier buildTransformersResNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions);

} // namespace loupe
