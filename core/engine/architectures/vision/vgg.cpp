#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"

#include <cmath>

namespace loupe {
namespace {

constexpr int kVggPools = 5;
constexpr int kFewestVggConvolutions = 8;

struct VggTrunk {
    Features features;
    int convolutions = 0;
    int pools = 0;
};

/// Activations and pools have no weights, and show only as gaps in the numbering.
VggTrunk buildVggTrunk(GraphBuilder& builder, const Weights& weights, Features input) {
    VggTrunk trunk{input};
    int index = 0;
    const auto name = [&](int ahead = 0) { return fmt::format("features.{}", index + ahead); };
    for (; weights.hasModule(name()); ++trunk.convolutions) {
        if (const Shape& kernel = weights.shape(name() + ".weight"); kernel.size() != 4 || kernel[2] != 3) {
            throw Misfit(fmt::format("{} is no 3 × 3 convolution", inQuotes(name())));
        }
        trunk.features = builder.convolution(name(), trunk.features);
        if (++index; weights.has(name() + ".running_mean")) {
            trunk.features = builder.norm(name(), trunk.features);
            ++index;
        }
        trunk.features = builder.named(name(), builder.activation(name(), trunk.features, "relu"));
        if (++index; !weights.hasModule(name())) {
            trunk.features = builder.named(name(), builder.apply(name(), "aten::max_pool2d", trunk.features,
                                                                 {bothAxes(2), bothAxes(2)}));
            ++trunk.pools;
            ++index;
        }
    }
    if (trunk.pools != kVggPools || trunk.convolutions < kFewestVggConvolutions) {
        throw Misfit(fmt::format("it has {} in {}", formatCount(trunk.convolutions, "convolution"),
                                 formatCount(trunk.pools, "stage")));
    }
    builder.named("features", trunk.features);
    return trunk;
}

} // namespace

Classifier buildVgg(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    GraphBuilder builder(weights, assumptions);
    builder.proposeNorms(guessed("1e-5", "PyTorch's default"));
    const Features input = builder.input("features.0");
    const VggTrunk trunk = buildVggTrunk(builder, weights, input);
    Features features = trunk.features;
    std::int64_t side = 7;
    if (weights.hasModule("pre_logits")) { // timm has the first two linear layers as convolutions
        for (const char* name : {"pre_logits.fc1", "pre_logits.fc2"}) {
            features = builder.activation(
                "pre_logits", builder.convolution(name, features, {.padding = Padding::None}), "relu");
        }
        features = builder.assumedPool("head.global_pool", features, config.usual("avg", "as in timm"));
    } else {
        const auto first = weights.firstMatrixIn("classifier");
        side = first.empty() ? side
                             : std::llround(std::sqrt(static_cast<double>(first[1]) /
                                                      static_cast<double>(features.channels)));
        features = builder.named(
            "avgpool", builder.apply("avgpool", "aten::adaptive_avg_pool2d", features, {bothAxes(side)}));
        features = {builder.apply("avgpool", "aten::flatten.using_ints", features, {1}).slot,
                    features.channels * side * side};
    }
    Classifier classifier = builder.finish(fmt::format("VGG-{}", trunk.convolutions + 3), input,
                                           buildHead(builder, weights, assumptions, features));
    classifier.forSmallPictures = side == 1;
    return classifier;
}

} // namespace loupe
