#pragma once

#include "core/checkpoint/checkpoint.h"

#include <span>

namespace loupe {

// Which networks are built from their weights alone. The engine builds them; telling them apart needs only
// names.

enum class Builder {
    ResNet,
    TransformersResNet,
    VisionTransformer,
    Vgg,
    DenseNet,
    ConvNext,
    TorchvisionMobileNet,
    TransformersMobileNet,
    TimmMobile,
    TorchvisionEfficientNet,
    TransformersEfficientNet
};

struct Architecture {
    std::string_view family;
    /// A key that marks the architecture. What precedes it in a tensor's name is the network's prefix.
    std::string_view signature;
    Builder builder;
    /// Whose configs describe it: "timm", a model_type of transformers, or nobody's.
    std::string_view configType;
};

std::span<const Architecture> architectureTable();

/// A network that a checkpoint seems to hold.
struct FoundNetwork {
    const Architecture* architecture;
    std::string prefix;

    std::string label() const { return prefix.empty() ? "(top level)" : prefix; }
};

std::vector<FoundNetwork> findNetworks(const Checkpoint& checkpoint);

/// Whether the file tells what it computes: it is .pt2, TorchScript, ONNX, or a pickle of standard modules.
bool describesItsLayers(const Checkpoint& checkpoint);

/// Whether a tensor is known not to change a model's output, as a loss's weights and a metric's state are.
bool isOutsideForwardPass(const NamedTensor& named);

bool mayBeClassifier(const Checkpoint& checkpoint);

} // namespace loupe
