#include "core/engine/architectures/vision/mobile_blocks.h"

#include <fmt/ranges.h>

#include <array>

namespace loupe {

Features buildMobileUnit(GraphBuilder& builder, const MobileUnit& unit, Features input, std::int64_t stride,
                         const MobileStyle& style) {
    if (unit.isGate) {
        Features gate = builder.convolution(
            unit.first, builder.apply(unit.name, "aten::adaptive_avg_pool2d", input, {bothAxes(1)}));
        gate = builder.convolution(
            unit.second, builder.activation(unit.name, gate, style.hasHardGates ? "relu" : style.activation));
        gate = builder.activation(unit.name, gate, style.hasHardGates ? "hardsigmoid" : "sigmoid");
        return builder.named(unit.name, builder.apply(unit.name, "aten::mul.Tensor", input, {gate.slot}));
    }
    const Features normed = builder.norm(
        unit.second, builder.convolution(unit.first, input, {.stride = stride, .padding = style.padding}));
    return builder.named(unit.name, style.activation.empty()
                                        ? normed
                                        : builder.activation(unit.name, normed, style.activation));
}

Features buildMobileBlock(GraphBuilder& builder, const Weights& weights, const std::string& name,
                          const std::vector<MobileUnit>& units, Features input, std::int64_t stride,
                          const MobileStyle& style) {
    if (units.empty()) {
        throw Misfit(fmt::format("{} is no block of one", inQuotes(name)));
    }
    Features features = input;
    std::int64_t pending = stride;
    for (const MobileUnit& unit : units) {
        MobileStyle own = style;
        own.activation = &unit == &units.back() && units.size() > 1 ? "" : style.activation;
        const bool isWide = !unit.isGate && weights.shape(unit.first + ".weight").back() > 1;
        features = buildMobileUnit(builder, unit, features, isWide ? std::exchange(pending, 1) : 1, own);
    }
    return builder.named(name, stride == 1 && features.channels == input.channels
                                   ? builder.sum(name, features, input)
                                   : features);
}

std::vector<std::int64_t> pickNumbers(Assumptions& assumptions, const std::string& name,
                                      const Proposal& proposal, std::size_t count, std::int64_t most) {
    const std::string text = assumptions.pick(name, proposal);
    std::vector<std::int64_t> numbers;
    for (const std::string_view part : split(text, ",")) {
        numbers.push_back(parseInteger(trimmed(part)).value_or(0));
    }
    if ((count > 0 && numbers.size() != count) || std::ranges::min(numbers) < 1 ||
        std::ranges::max(numbers) > most) {
        throw assumptions.invalid(
            name, fmt::format("Assume {} from 1 to {}, with commas between.",
                              count > 0 ? formatCount(static_cast<std::int64_t>(count), "number") : "numbers",
                              most));
    }
    return numbers;
}

std::string usualStageStrides(std::size_t stages) {
    std::vector<int> strides{1, 2, 2, 2, 1, 2};
    strides.resize(stages, 1);
    return fmt::format("{}", fmt::join(strides, ","));
}

Classifier asEfficientNet(Classifier classifier, std::size_t blocks, std::int64_t lastWidth) {
    struct Variant {
        std::size_t blocks;
        std::int64_t lastWidth;
        const char* name;
        int resize;
        int crop;
    };
    constexpr auto kVariants = std::to_array<Variant>({{16, 1280, "-B0", 256, 224},
                                                       {23, 1280, "-B1", 256, 240},
                                                       {23, 1408, "-B2", 288, 288},
                                                       {26, 1536, "-B3", 320, 300},
                                                       {32, 1792, "-B4", 384, 380},
                                                       {39, 2048, "-B5", 456, 456},
                                                       {45, 2304, "-B6", 528, 528},
                                                       {55, 2560, "-B7", 600, 600},
                                                       {40, 1280, "V2-S", 384, 384},
                                                       {57, 1280, "V2-M", 480, 480},
                                                       {79, 1280, "V2-L", 480, 480}});
    classifier.architecture = "EfficientNet";
    for (const Variant& variant : kVariants) {
        if (variant.blocks == blocks && variant.lastWidth == lastWidth) {
            classifier.architecture += variant.name;
            const bool isBilinear = blocks == 40 || blocks == 57;
            classifier.usual = {std::to_string(variant.resize), std::to_string(variant.crop),
                                isBilinear ? "bilinear" : "bicubic", blocks == 79 ? "0.5" : "",
                                "as for torchvision's " + classifier.architecture};
        }
    }
    return classifier;
}

} // namespace loupe
