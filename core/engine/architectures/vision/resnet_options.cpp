#include "core/engine/architectures/vision/resnet_options.h"

#include "core/base/text.h"
#include "core/engine/architectures/vision/builder.h"

namespace loupe {

ResNetOptions chooseResNetOptions(const Weights& weights, const ModelConfig& config,
                                  Assumptions& assumptions) {
    const auto propose = [&](std::string value, std::string reason = "as in torchvision and timm") {
        return config.usual(std::move(value), std::move(reason));
    };

    const bool small = weights.has("conv1.weight") && weights.shape("conv1.weight").size() == 4 &&
                       weights.shape("conv1.weight")[2] <= 3;
    const auto forSmall = [](const char* value) {
        return guessed(value, "a 3×3 stem is usual for small pictures");
    };
    ResNetOptions options;
    options.stemStride = assumptions.pickInteger("stem-stride", small ? forSmall("1") : propose("2"), 1, 4);
    if (!weights.hasModule("maxpool")) {
        options.stemPool = assumptions.pick("stem-pool", small ? forSmall("none") : propose("max"),
                                            {"max", "none"}) == "max";
    }
    options.firstStageStride = assumptions.pickInteger("first-stage-stride", propose("1"), 1, 2);
    if (weights.hasModule("layer1.0.conv3")) {
        options.strideInFirstConvolution =
            assumptions.pick("stride-in", propose("3x3"), {"3x3", "1x1"}) == "1x1";
    }
    const Proposal undilated = propose("32", "no stage is dilated");
    options.outputStride = std::stoi(assumptions.pick("output-stride", undilated, {"32", "16", "8"}));
    options.activation = assumptions.pick("activation", propose("relu"), activationNames());

    options.antiAlias = assumptions.pick("anti-alias", propose("none"), {"none", "avg", "blur"});
    options.globalPool = assumptions.pick("global-pool", propose("avg"), {"avg", "max"});
    options.epsilon = propose("1e-5", "PyTorch's default");
    options.normGroups = propose("32", "norms without running statistics are group norms");
    return options;
}

} // namespace loupe
