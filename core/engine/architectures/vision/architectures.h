#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/engine/architectures/weights.h"
#include "core/saliency/families.h"
#include "core/saliency/setup/model_config.h"

#include <span>

namespace loupe {

using BuildArchitecture = Classifier(Weights& weights, const ModelConfig& config, Assumptions& assumptions);

BuildArchitecture* functionOf(Builder builder);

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
