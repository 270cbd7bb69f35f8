#pragma once

#include "core/engine/architectures/vision/builder.h"

namespace loupe {

/// A convolution with its norm, or a squeeze-and-excitation gate, in a block.
struct MobileUnit {
    std::string first;  ///< the convolution, or the gate's reduction
    std::string second; ///< the norm, or the gate's expansion
    std::string name;   ///< the module that returns the unit's result
    bool isGate = false;
};

struct MobileStyle {
    std::string activation;
    /// MobileNetV3's gates have a ReLU and a hard sigmoid; EfficientNet's the block's activation and a
    /// sigmoid.
    bool hasHardGates = false;
    Padding padding = Padding::Even;
};

Features buildMobileUnit(GraphBuilder& builder, const MobileUnit& unit, Features input, std::int64_t stride,
                         const MobileStyle& style);

/// The first kernel wider than one pixel takes the stride, the last of several convolutions has no
/// activation, and the input is added where it fits.
Features buildMobileBlock(GraphBuilder& builder, const Weights& weights, const std::string& name,
                          const std::vector<MobileUnit>& units, Features input, std::int64_t stride,
                          const MobileStyle& style);

/// An assumption that lists one whole number for each stage, or some blocks' numbers if `count` is 0.
std::vector<std::int64_t> pickNumbers(Assumptions& assumptions, const std::string& name,
                                      const Proposal& proposal, std::size_t count, std::int64_t most);

/// Those of MobileNetV2 and EfficientNet, cut to this many stages.
std::string usualStageStrides(std::size_t stages);

/// EfficientNet's variants differ in input size, and are known by their blocks and last width.
Classifier asEfficientNet(Classifier classifier, std::size_t blocks, std::int64_t lastWidth);

} // namespace loupe
