#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"
#include "core/engine/architectures/vision/mobile_blocks.h"

namespace loupe {
namespace {

constexpr const char* kAsInTransformers = "as in transformers";

MobileUnit convLayer(const std::string& name) {
    return {name + ".convolution", name + ".normalization", name};
}

std::vector<MobileUnit> convLayersIn(const Weights& weights, const std::string& block) {
    std::vector<MobileUnit> units;
    for (const char* part : {".expand_1x1", ".conv_3x3", ".reduce_1x1"}) {
        if (weights.hasModule(block + part)) {
            units.push_back(convLayer(block + part));
        }
    }
    return units;
}

std::vector<MobileUnit> efficientUnitsIn(const Weights& weights, const std::string& block) {
    const auto unit = [&](const std::string& part, const char* first, const char* second) {
        return MobileUnit{block + part + first, block + part + second, block + part,
                          part == ".squeeze_excite"};
    };
    std::vector<MobileUnit> units{unit(".expansion", ".expand_conv", ".expand_bn"),
                                  unit(".depthwise_conv", ".depthwise_conv", ".depthwise_norm"),
                                  unit(".squeeze_excite", ".reduce", ".expand"),
                                  unit(".projection", ".project_conv", ".project_bn")};
    std::erase_if(units, [&](const MobileUnit& each) { return !weights.hasModule(each.first); });
    return units;
}

} // namespace

Classifier buildTransformersMobileNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    const auto propose = [&](const char* key, const char* usual) {
        return config.setting(key, usual, kAsInTransformers);
    };
    GraphBuilder builder(weights, assumptions);
    builder.proposeNorms(propose("layer_norm_eps", "1e-3"));
    assumptions.pick("output-stride", propose("output_stride", "32"), {"32"});
    const MobileStyle style{
        assumptions.pick("activation", propose("hidden_act", "relu6"), activationNames()), false,
        assumptions.pick("tf-padding", propose("tf_padding", "true"), {"true", "false"}) == "true"
            ? Padding::Same
            : Padding::Even};

    const std::string stem = "mobilenet_v2.conv_stem";
    const Features input = builder.input(stem + ".first_conv.convolution");
    Features features = buildMobileUnit(builder, convLayer(stem + ".first_conv"), input, 2, style);
    for (const MobileUnit& unit : convLayersIn(weights, stem)) {
        features = buildMobileUnit(
            builder, unit, features, 1,
            {unit.name.ends_with("reduce_1x1") ? "" : style.activation, false, style.padding});
    }
    builder.named(stem, features);
    for (int index = 0; const std::string& block : weights.numberedIn("mobilenet_v2.layer")) {
        const bool isStrided = index == 0 || index == 2 || index == 5 || index == 12;
        features = buildMobileBlock(builder, weights, block, convLayersIn(weights, block), features,
                                    isStrided ? 2 : 1, style);
        ++index;
    }
    features = builder.globalPool(
        "mobilenet_v2.pooler",
        buildMobileUnit(builder, convLayer("mobilenet_v2.conv_1x1"), features, 1, style), "avg");
    Classifier classifier =
        builder.finish("MobileNetV2", input, buildHead(builder, weights, assumptions, features));
    classifier.usual = {.meanAndDeviation = "0.5", .reason = kAsInTransformers};
    return classifier;
}

Classifier buildTransformersEfficientNet(Weights& weights, const ModelConfig& config,
                                         Assumptions& assumptions) {
    const auto propose = [&](const char* key, const char* usual) {
        return config.setting(key, usual, kAsInTransformers);
    };
    GraphBuilder builder(weights, assumptions);
    builder.proposeNorms(propose("batch_norm_eps", "1e-3"));
    const std::string activation =
        assumptions.pick("activation", propose("hidden_act", "swish"), activationNames());
    const auto strides = pickNumbers(assumptions, "strides", propose("strides", "1,2,2,2,1,2,1"), 0, 2);
    const Json& evenlyPadded = member(config.config, "depthwise_padding");

    const std::string stem = "efficientnet.embeddings";
    const Features input = builder.input(stem + ".convolution");
    Features features = buildMobileUnit(builder, {stem + ".convolution", stem + ".batchnorm", stem}, input, 2,
                                        {activation, false, Padding::ShortAtStart});
    const std::vector<std::string> blocks = weights.numberedIn("efficientnet.encoder.blocks");
    std::size_t stage = 0;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        const bool widens =
            weights.shape(blocks[index] + ".projection.project_conv.weight").at(0) != features.channels;
        if (index == 0 && !widens) {
            throw Misfit("its first block keeps the width, so its stages cannot be told apart");
        }
        const std::int64_t stride = widens && stage < strides.size() ? strides[stage++] : 1;
        const Padding padding =
            std::ranges::count(evenlyPadded, Json(index)) > 0 ? Padding::Even : Padding::ShortAtStart;
        features = buildMobileBlock(builder, weights, blocks[index], efficientUnitsIn(weights, blocks[index]),
                                    features, stride, {activation, false, padding});
    }
    if (stage != strides.size()) {
        throw Misfit(fmt::format("its widths show {} stages, for {} strides", stage, strides.size()));
    }
    features = buildMobileUnit(builder,
                               {"efficientnet.encoder.top_conv", "efficientnet.encoder.top_bn",
                                "efficientnet.encoder.top_activation"},
                               features, 1, {activation});
    const bool averages =
        assumptions.pick("global-pool", propose("pooling_type", "mean"), {"mean", "max"}) == "mean";
    features = builder.globalPool("efficientnet.pooler", features, averages ? "avg" : "max");
    return asEfficientNet(builder.finish({}, input, buildHead(builder, weights, assumptions, features)),
                          blocks.size(), features.channels);
}

} // namespace loupe
