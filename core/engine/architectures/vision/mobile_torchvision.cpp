#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"
#include "core/engine/architectures/vision/mobile_blocks.h"

namespace loupe {
namespace {

constexpr const char* kAsInTorchvision = "as in torchvision";

MobileUnit sequentialUnit(const std::string& name) {
    return {name + ".0", name + ".1", name};
}

std::vector<MobileUnit> sequentialUnits(const Weights& weights, const std::string& body) {
    const std::vector<std::string> parts = weights.numberedIn(body);
    std::vector<MobileUnit> units;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const std::string& part = parts[index];
        if (weights.hasModule(part + ".fc1")) {
            units.push_back({part + ".fc1", part + ".fc2", part, true});
        } else if (weights.has(part + ".weight") &&
                   index + 1 < parts.size()) { // MobileNetV2 ends in a bare pair
            units.push_back({part, parts[index + 1], body});
            ++index;
        } else {
            units.push_back(sequentialUnit(part));
        }
    }
    return units;
}

/// The numbered parts of "features" between the stem and the last convolution.
std::vector<std::string> middleFeatures(const Weights& weights) {
    const std::vector<std::string> all = weights.numberedIn("features");
    if (all.size() < 3) {
        throw Misfit("it has no blocks");
    }
    return {all.begin() + 1, all.end() - 1};
}

Features pooledFeatures(GraphBuilder& builder, std::size_t last, Features features,
                        const MobileStyle& style) {
    features = buildMobileUnit(builder, sequentialUnit(fmt::format("features.{}", last)), features, 1, style);
    return builder.globalPool("avgpool", builder.named("features", features), "avg");
}

} // namespace

Classifier buildTorchvisionMobileNet(Weights& weights, const ModelConfig& /*config*/,
                                     Assumptions& assumptions) {
    const std::vector<std::string> blocks = middleFeatures(weights);
    const bool isV3 = weights.hasModule("features.1.block");
    const bool isSmall = isV3 && weights.hasModule("features.1.block.1.fc1");
    const char* stridedInV3 = isSmall ? "1,2,4,9" : "2,4,7,13";
    const auto strided = pickNumbers(assumptions, "strided-blocks",
                                     guessed(isV3 ? stridedInV3 : "2,4,7,14", kAsInTorchvision), 0, 99);
    const std::int64_t firstHardswish =
        isV3 ? assumptions.pickInteger("first-hardswish-block",
                                       guessed(isSmall ? "4" : "7", kAsInTorchvision), 1, 99)
             : 0;
    GraphBuilder builder(weights, assumptions);
    builder.proposeNorms(guessed(isV3 ? "1e-3" : "1e-5", kAsInTorchvision));
    const MobileStyle outer{isV3 ? "hardswish" : "relu6", true};

    const Features input = builder.input("features.0.0");
    Features features =
        buildMobileUnit(builder, sequentialUnit("features.0"), input,
                        assumptions.pickInteger("stem-stride", guessed("2", kAsInTorchvision), 1, 2), outer);
    for (std::int64_t number = 1; const std::string& block : blocks) {
        const MobileStyle style = number < firstHardswish ? MobileStyle{"relu", true} : outer;
        features = buildMobileBlock(builder, weights, block,
                                    sequentialUnits(weights, block + (isV3 ? ".block" : ".conv")), features,
                                    std::ranges::count(strided, number++) > 0 ? 2 : 1, style);
    }
    features = pooledFeatures(builder, blocks.size() + 1, features, outer);
    return builder.finish(isV3 ? (isSmall ? "MobileNetV3-Small" : "MobileNetV3-Large") : "MobileNetV2", input,
                          buildHead(builder, weights, assumptions, features, isV3 ? "hardswish" : "relu"));
}

Classifier buildTorchvisionEfficientNet(Weights& weights, const ModelConfig& /*config*/,
                                        Assumptions& assumptions) {
    const std::vector<std::string> stages = middleFeatures(weights);
    const auto strides =
        pickNumbers(assumptions, "strides", guessed(usualStageStrides(stages.size()), kAsInTorchvision),
                    stages.size(), 2);
    const std::int64_t lastWidth =
        weights.shape(fmt::format("features.{}.0.weight", stages.size() + 1)).at(0);
    const bool isV2 = !weights.hasModule("features.1.0.block.1");
    GraphBuilder builder(weights, assumptions);
    builder.proposeNorms(guessed(isV2 || lastWidth >= 2048 ? "1e-3" : "1e-5", kAsInTorchvision));
    const MobileStyle style{"silu"};

    const Features input = builder.input("features.0.0");
    Features features = buildMobileUnit(builder, sequentialUnit("features.0"), input, 2, style);
    std::size_t blocks = 0;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        for (std::int64_t stride = strides[stage];
             const std::string& block : weights.numberedIn(stages[stage])) {
            features = buildMobileBlock(builder, weights, block, sequentialUnits(weights, block + ".block"),
                                        features, std::exchange(stride, 1), style);
            ++blocks;
        }
        builder.named(stages[stage], features);
    }
    features = pooledFeatures(builder, stages.size() + 1, features, style);
    return asEfficientNet(builder.finish({}, input, buildHead(builder, weights, assumptions, features)),
                          blocks, lastWidth);
}

} // namespace loupe
