#include "core/model/architectures/architectures.h"

#include <array>

namespace loupe {

std::span<const Architecture> architectureTable() {
    static constexpr auto kArchitectures = std::to_array<Architecture>({
        {"ResNet", "layer1.0.conv1.weight", buildResNet},
        {"ResNet", "resnet.embedder.embedder.convolution.weight", buildTransformersResNet},
        {"ViT", "patch_embed.proj.weight", buildVisionTransformer},
        {"ViT", "conv_proj.weight", buildVisionTransformer},
        {"ViT", "vit.embeddings.cls_token", buildVisionTransformer},
        {"DeiT", "deit.embeddings.cls_token", buildVisionTransformer},
        {"VGG", "features.0.weight", buildVgg},
        {"DenseNet", "features.conv0.weight", buildDenseNet},
        {"ConvNeXt", "features.1.0.layer_scale", buildConvNext},
        {"ConvNeXt", "stages.0.blocks.0.conv_dw.weight", buildConvNext},
        {"ConvNeXt", "convnext.embeddings.patch_embeddings.weight", buildConvNext},
        {"ConvNeXt", "convnextv2.embeddings.patch_embeddings.weight", buildConvNext},
        {"MobileNet", "features.1.conv.0.0.weight", buildTorchvisionMobileNet},
        {"MobileNet", "features.1.block.0.0.weight", buildTorchvisionMobileNet},
        {"MobileNet", "mobilenet_v2.conv_stem.first_conv.convolution.weight", buildTransformersMobileNet},
        {"MobileNet", "conv_stem.weight", buildTimmMobile},
        {"EfficientNet", "features.1.0.block.0.0.weight", buildTorchvisionEfficientNet},
        {"EfficientNet", "efficientnet.embeddings.convolution.weight", buildTransformersEfficientNet},
    });
    return kArchitectures;
}

} // namespace loupe
