#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/engine/architectures/weights.h"
#include "core/saliency/setup/model_config.h"

#include <span>

namespace loupe {

using BuildArchitecture = Classifier(Weights& weights, const ModelConfig& config, Assumptions& assumptions);

struct Architecture {
    std::string_view family;
    /// A key that marks the architecture. What precedes it in a tensor's name is the network's prefix.
    std::string_view signature;
    BuildArchitecture* build;
    /// Whose configs describe it: "timm", a model_type of transformers, or nobody's.
    std::string_view configType;
};

std::span<const Architecture> architectureTable();

/// With torchvision's and timm's names, which CIFAR ResNets borrow.
BuildArchitecture buildResNet;
BuildArchitecture buildTransformersResNet;
/// These four tell the library from the keys.
BuildArchitecture buildVisionTransformer;
BuildArchitecture buildVgg;
BuildArchitecture buildDenseNet;
BuildArchitecture buildConvNext;
/// MobileNetV2, MobileNetV3 and EfficientNet are made of the same blocks.
BuildArchitecture buildTorchvisionMobileNet;
BuildArchitecture buildTorchvisionEfficientNet;
BuildArchitecture buildTimmMobile;
BuildArchitecture buildTransformersMobileNet;
BuildArchitecture buildTransformersEfficientNet;

} // namespace loupe
