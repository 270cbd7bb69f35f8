#include "core/saliency/families.h"

#include "core/base/name_filter.h"
#include "core/checkpoint/state_dict.h"
#include "core/saliency/standard_modules.h"

#include <algorithm>
#include <array>

namespace loupe {

std::span<const Architecture> architectureTable() {
    using enum Builder;
    static constexpr auto kArchitectures = std::to_array<Architecture>({
        {"ResNet", "layer1.0.conv1.weight", ResNet, "timm"},
        {"ResNet", "resnet.embedder.embedder.convolution.weight", TransformersResNet, "resnet"},
        {"ViT", "patch_embed.proj.weight", VisionTransformer, "timm"},
        {"ViT", "conv_proj.weight", VisionTransformer},
        {"ViT", "vit.embeddings.cls_token", VisionTransformer, "vit"},
        {"DeiT", "deit.embeddings.cls_token", VisionTransformer, "deit"},
        {"VGG", "features.0.weight", Vgg, "timm"},
        {"DenseNet", "features.conv0.weight", DenseNet, "timm"},
        {"ConvNeXt", "features.1.0.layer_scale", ConvNext},
        {"ConvNeXt", "stages.0.blocks.0.conv_dw.weight", ConvNext, "timm"},
        {"ConvNeXt", "convnext.embeddings.patch_embeddings.weight", ConvNext, "convnext"},
        {"ConvNeXt", "convnextv2.embeddings.patch_embeddings.weight", ConvNext, "convnextv2"},
        {"MobileNet", "features.1.conv.0.0.weight", TorchvisionMobileNet},
        {"MobileNet", "features.1.block.0.0.weight", TorchvisionMobileNet},
        {"MobileNet", "mobilenet_v2.conv_stem.first_conv.convolution.weight", TransformersMobileNet,
         "mobilenet_v2"},
        {"MobileNet", "conv_stem.weight", TimmMobile, "timm"},
        {"EfficientNet", "features.1.0.block.0.0.weight", TorchvisionEfficientNet},
        {"EfficientNet", "efficientnet.embeddings.convolution.weight", TransformersEfficientNet,
         "efficientnet"},
    });
    return kArchitectures;
}

std::vector<FoundNetwork> findNetworks(const Checkpoint& checkpoint) {
    std::vector<FoundNetwork> candidates;
    for (const NamedTensor& named : checkpoint.tensors) {
        for (const Architecture& architecture : architectureTable()) {
            if (named.name.ends_with(architecture.signature)) {
                std::string prefix = named.name.substr(0, named.name.size() - architecture.signature.size());
                if (prefix.empty() || prefix.ends_with('.') || prefix.ends_with('/')) {
                    candidates.push_back({&architecture, std::move(prefix)});
                }
            }
        }
    }
    // A training script evaluates the plain weights by default.
    std::ranges::stable_partition(candidates,
                                  [](const FoundNetwork& each) { return !isSecondCopy(each.prefix); });
    return candidates;
}

bool describesItsLayers(const Checkpoint& checkpoint) {
    return checkpoint.format == "pt2" || checkpoint.format == "torchscript" || checkpoint.format == "onnx" ||
           findStandardModule(checkpoint) != nullptr;
}

bool isOutsideForwardPass(const NamedTensor& named) {
    static const NameFilter kOfTraining(
        R"((?i)(^|[/._])(loss(es)?|criterion|metrics?|acc|accuracy|f1|auroc|confmat|queue)\d*($|[/._])|)"
        R"((class|pos|sample)_weights?$|(^|[/.])(mask_token|position_ids|filt|_?example_input_array)$)");
    return kOfTraining.matches(named.name) || roleOf(named) >= TensorRole::Counter ||
           named.tensor->elementCount() == 0;
}

bool mayBeClassifier(const Checkpoint& checkpoint) {
    const auto isKernel = [](const NamedTensor& named) {
        return named.tensor->shape.size() == 4 && named.name.ends_with("weight");
    };
    return describesItsLayers(checkpoint) || std::ranges::any_of(checkpoint.tensors, isKernel);
}

} // namespace loupe
