#include "core/engine/architectures/vision/architectures.h"

#include <array>

namespace loupe {

std::span<const Architecture> architectureTable() {
    static constexpr auto kArchitectures = std::to_array<Architecture>({
        {"ResNet", "layer1.0.conv1.weight", buildResNet, "timm"},
        {"ResNet", "resnet.embedder.embedder.convolution.weight", buildTransformersResNet, "resnet"},
        {"ViT", "patch_embed.proj.weight", buildVisionTransformer, "timm"},
        {"ViT", "conv_proj.weight", buildVisionTransformer},
        {"ViT", "vit.embeddings.cls_token", buildVisionTransformer, "vit"},
        {"DeiT", "deit.embeddings.cls_token", buildVisionTransformer, "deit"},
        {"VGG", "features.0.weight", buildVgg, "timm"},
        {"DenseNet", "features.conv0.weight", buildDenseNet, "timm"},
        {"ConvNeXt", "features.1.0.layer_scale", buildConvNext},
        {"ConvNeXt", "stages.0.blocks.0.conv_dw.weight", buildConvNext, "timm"},
        {"ConvNeXt", "convnext.embeddings.patch_embeddings.weight", buildConvNext, "convnext"},
        {"ConvNeXt", "convnextv2.embeddings.patch_embeddings.weight", buildConvNext, "convnextv2"},
        {"MobileNet", "features.1.conv.0.0.weight", buildTorchvisionMobileNet},
        {"MobileNet", "features.1.block.0.0.weight", buildTorchvisionMobileNet},
        {"MobileNet", "mobilenet_v2.conv_stem.first_conv.convolution.weight", buildTransformersMobileNet,
         "mobilenet_v2"},
        {"MobileNet", "conv_stem.weight", buildTimmMobile, "timm"},
        {"EfficientNet", "features.1.0.block.0.0.weight", buildTorchvisionEfficientNet},
        {"EfficientNet", "efficientnet.embeddings.convolution.weight", buildTransformersEfficientNet,
         "efficientnet"},
    });
    return kArchitectures;
}

} // namespace loupe
