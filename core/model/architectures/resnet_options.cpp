#include "core/model/architectures/resnet_options.h"

#include "core/base/text.h"
#include "core/model/architectures/builder.h"

namespace loupe {

ResNetOptions chooseResNetOptions(const Weights& weights, const ModelConfig& config,
                                  Assumptions& assumptions) {
    // timm's config names an architecture, which settles whatever its model_args leave out.
    const std::string architecture = plainText(member(config.config, "architecture"));
    const bool settled = config.library == ModelConfig::Library::Timm &&
                         (contains(architecture, "resne") || contains(architecture, "senet"));
    const auto propose = [&](const char* argument, std::string value,
                             std::string reason = "as in torchvision and timm") {
        return statedOr(member(member(config.config, "model_args"), argument),
                        settled ? statedIn("config.json", std::move(value))
                                : guessed(std::move(value), std::move(reason)));
    };

    const bool small = weights.has("conv1.weight") && weights.shape("conv1.weight").size() == 4 &&
                       weights.shape("conv1.weight")[2] <= 3;
    const std::string stemReason =
        small ? "a 3×3 stem is usual for small pictures" : "as in torchvision and timm";
    ResNetOptions options;
    options.stemStride =
        assumptions.pickInteger("stem-stride", propose("", small ? "1" : "2", stemReason), 1, 4);
    if (!weights.hasModule("maxpool")) {
        options.stemPool = assumptions.pick("stem-pool", propose("", small ? "none" : "max", stemReason),
                                            {"max", "none"}) == "max";
    }
    options.firstStageStride = assumptions.pickInteger("first-stage-stride", propose("", "1"), 1, 2);
    if (weights.hasModule("layer1.0.conv3")) {
        options.strideInFirstConvolution =
            assumptions.pick("stride-in", propose("", "3x3"), {"3x3", "1x1"}) == "1x1";
    }
    const Proposal undilated = propose("output_stride", "32", "no stage is dilated");
    options.outputStride = std::stoi(assumptions.pick("output-stride", undilated, {"32", "16", "8"}));
    options.activation = assumptions.pick("activation", propose("act_layer", "relu"), activationNames());

    const bool averages = contains(architecture, "netaa") || contains(architecture, "nextaa");
    const char* antiAlias = contains(architecture, "blur") ? "blur" : averages ? "avg" : "none";
    options.antiAlias =
        assumptions.pick("anti-alias", propose("aa_layer", antiAlias), {"none", "avg", "blur"});
    options.globalPool = assumptions.pick(
        "global-pool", statedOr(member(config.config, "global_pool"), propose("global_pool", "avg")),
        {"avg", "max"});
    options.epsilon = propose("", "1e-5", "PyTorch's default");
    options.normGroups = propose("", "32", "norms without running statistics are group norms");
    return options;
}

} // namespace loupe
