#include "core/engine/architectures/vision/architectures.h"

namespace loupe {

BuildArchitecture* functionOf(Builder builder) {
    switch (builder) {
    case Builder::ResNet:
        return buildResNet;
    case Builder::TransformersResNet:
        return buildTransformersResNet;
    case Builder::VisionTransformer:
        return buildVisionTransformer;
    case Builder::Vgg:
        return buildVgg;
    case Builder::DenseNet:
        return buildDenseNet;
    case Builder::ConvNext:
        return buildConvNext;
    case Builder::TorchvisionMobileNet:
        return buildTorchvisionMobileNet;
    case Builder::TransformersMobileNet:
        return buildTransformersMobileNet;
    case Builder::TimmMobile:
        return buildTimmMobile;
    case Builder::TorchvisionEfficientNet:
        return buildTorchvisionEfficientNet;
    case Builder::TransformersEfficientNet:
        return buildTransformersEfficientNet;
    }
    return nullptr;
}

} // namespace loupe
