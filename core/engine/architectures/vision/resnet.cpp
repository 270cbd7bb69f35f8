#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"
#include "core/engine/architectures/vision/resnet_options.h"

#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// How a block changes the resolution. The first block of a dilated stage enters at the old dilation.
struct BlockStep {
    std::int64_t stride = 1;
    std::int64_t enteringDilation = 1;
    std::int64_t dilation = 1;
};

class ResNetBuilder {
public:
    ResNetBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_assumptions(assumptions), m_builder(weights, assumptions),
          m_options(chooseResNetOptions(weights, config, assumptions)),
          m_usesTimmNames(config.library == ModelConfig::Library::Timm) {
        m_builder.proposeNorms(m_options.epsilon, m_options.normGroups);
    }

    Classifier build() {
        const Features input = m_builder.input(m_weights.has("conv1.weight") ? "conv1" : "conv1.0");
        const Features features = stages(stemPool(stem(input)));
        const Features pooled =
            m_builder.globalPool(m_usesTimmNames ? "global_pool" : "avgpool", features, m_options.globalPool,
                                 m_usesTimmNames ? "avgpool" : "global_pool");
        const Features scores = buildHead(m_builder, m_weights, m_assumptions, pooled);
        Classifier classifier =
            m_builder.finish(fmt::format("{}-{}", m_grouped ? "ResNeXt" : "ResNet", m_depth), input, scores);
        classifier.forSmallPictures = m_options.stemStride == 1 && !m_options.stemPool;
        return classifier;
    }

private:
    Features activation(const std::string& name, Features input, const std::string& alias = {}) {
        return m_builder.named(name, m_builder.activation(name, input, m_options.activation), alias);
    }

    /// torchvision calls one module "relu" several times, and Captum means its last call. timm numbers them.
    Features numberedActivation(const std::string& scope, int number, bool isLast, Features input) {
        const std::string timm = fmt::format("{}act{}", scope, number);
        const std::string torchvision = isLast ? scope + "relu" : fmt::format("{}relu@{}", scope, number);
        return m_usesTimmNames ? activation(timm, input, torchvision) : activation(torchvision, input, timm);
    }

    Features stem(Features features) {
        if (m_weights.has("conv1.weight")) {
            features = m_builder.convolution("conv1", features, {m_options.stemStride});
        } else { // timm's deep stem
            features = m_builder.convolution("conv1.0", features, {m_options.stemStride});
            features =
                m_builder.convolution("conv1.3", activation("conv1.2", m_builder.norm("conv1.1", features)));
            features =
                m_builder.convolution("conv1.6", activation("conv1.5", m_builder.norm("conv1.4", features)));
            m_builder.named("conv1", features);
        }
        return numberedActivation("", 1, true, m_builder.norm("bn1", features));
    }

    Features stemPool(Features features) {
        if (m_weights.hasModule("maxpool")) { // ResNet-RS has a convolution in the pool's place
            features = m_builder.norm("maxpool.1", m_builder.convolution("maxpool.0", features, {2}));
            return m_builder.named("maxpool", activation("maxpool.2", features));
        }
        if (!m_options.stemPool) {
            return features;
        }
        if (m_options.antiAlias != "avg") {
            features = m_builder.maxPool("maxpool", features, m_options.antiAlias == "none" ? 2 : 1);
        }
        return m_builder.named(
            "maxpool", m_options.antiAlias == "none" ? features : smoothedHalving("maxpool", features));
    }

    Features smoothedHalving(const std::string& layer, Features features) {
        if (m_options.antiAlias == "avg") {
            return m_builder.apply(layer, "aten::avg_pool2d", features, {bothAxes(2)});
        }
        const at::Tensor taps = at::tensor({0.25F, 0.5F, 0.25F}).to(m_weights.device());
        const at::Tensor filter = taps.outer(taps).repeat({features.channels, 1, 1, 1});
        features = m_builder.apply(layer, "aten::pad", features, {Shape{1, 1, 1, 1}, "reflect"});
        return m_builder.apply(
            layer, "aten::conv2d", features,
            {filter, c10::IValue(), bothAxes(2), bothAxes(0), bothAxes(1), features.channels});
    }

    Features stages(Features features) {
        std::int64_t strideSoFar = 4; // as timm counts it, whatever the stem does
        BlockStep step;
        for (int stage = 1; m_weights.hasModule(fmt::format("layer{}", stage)); ++stage) {
            const std::string name = fmt::format("layer{}", stage);
            step.stride = stage == 1 ? m_options.firstStageStride : 2;
            if (stage > 1 && m_options.outputStride < 32 && strideSoFar >= m_options.outputStride) {
                step.dilation *= std::exchange(step.stride, 1);
            }
            strideSoFar = std::min<std::int64_t>(strideSoFar * step.stride, 32);
            for (const std::string& part : m_weights.numberedIn(name)) {
                features = block(part, features, step);
                step = {1, step.dilation, step.dilation};
            }
            m_builder.named(name, features);
        }
        return features;
    }

    Features block(const std::string& name, Features input, BlockStep step) {
        const int length = m_weights.hasModule(name + ".conv3") ? 3 : 2;
        const int firstSpatial = length - 1;
        const int strided = m_options.strideInFirstConvolution ? 1 : firstSpatial;
        const bool smoothed = step.stride == 2 && m_options.antiAlias != "none";
        m_depth += length;

        Features features = input;
        for (int number = 1; number <= length; ++number) {
            const std::string convolution = fmt::format("{}.conv{}", name, number);
            const std::int64_t given = features.channels;
            features =
                m_builder.convolution(convolution, features,
                                      {number == strided && !smoothed ? step.stride : 1,
                                       number == firstSpatial ? step.enteringDilation : step.dilation});
            m_grouped = m_grouped || m_weights.shape(convolution + ".weight")[1] != given;
            features = m_builder.norm(fmt::format("{}.bn{}", name, number), features);
            if (number < length) {
                features = numberedActivation(name + ".", number, false, features);
            }
            if (number == strided && smoothed) {
                features = m_builder.named(name + ".aa", smoothedHalving(name + ".aa", features));
            }
        }
        features = channelAttention(name + ".se", features);
        features = m_builder.sum(name, features, shortcut(name, input, features.channels, step));
        return m_builder.named(name, numberedActivation(name + ".", length, true, features));
    }

    /// Squeeze-and-excitation, or efficient channel attention.
    Features channelAttention(const std::string& name, Features features) {
        if (!m_weights.hasModule(name)) {
            return features;
        }
        Features gate = m_builder.apply(name, "aten::mean.dim", features, {Shape{2, 3}, /*keepdim=*/true});
        if (m_weights.hasModule(name + ".conv")) {
            const at::Tensor kernel = m_weights.take(name + ".conv.weight");
            gate = m_builder.apply(name, "aten::reshape", gate, {Shape{-1, 1, features.channels}});
            gate = m_builder.apply(name, "aten::conv1d", gate,
                                   {kernel, c10::IValue(), Shape{1}, Shape{kernel.size(-1) / 2}});
            gate = m_builder.apply(name, "aten::reshape", gate, {Shape{-1, features.channels, 1, 1}});
        } else {
            gate = m_builder.activation(name, m_builder.convolution(name + ".fc1", gate), "relu");
            gate = m_builder.convolution(name + ".fc2", gate);
        }
        gate = m_builder.activation(name, gate, "sigmoid");
        return m_builder.named(name, m_builder.apply(name, "aten::mul.Tensor", features, {gate.slot}));
    }

    Features shortcut(const std::string& block, Features features, std::int64_t channels, BlockStep step) {
        const std::string name =
            block + (m_weights.hasModule(block + ".shortcut") ? ".shortcut" : ".downsample");
        if (!m_weights.hasModule(name)) {
            return step.stride == 1 && features.channels == channels
                       ? features
                       : paddedShortcut(block, features, channels, step.stride);
        }
        if (m_weights.hasModule(name + ".0")) {
            features = m_builder.convolution(name + ".0", features, {step.stride, step.enteringDilation});
            return m_builder.named(name, m_builder.norm(name + ".1", features));
        }
        // timm's "d" variants average first, so their convolution is number 1.
        if (step.dilation > 1) {
            // Repeating the edge equals leaving the padding out of each average.
            features = m_builder.apply(name, "aten::pad", features, {Shape{0, 1, 0, 1}, "replicate"});
        }
        if (step.stride > 1 || step.dilation > 1) {
            features = m_builder.apply(name, "aten::avg_pool2d", features,
                                       {bothAxes(2), bothAxes(step.stride), bothAxes(0), /*ceil_mode=*/true,
                                        /*count_include_pad=*/false});
        }
        return m_builder.named(name,
                               m_builder.norm(name + ".2", m_builder.convolution(name + ".1", features)));
    }

    /// The weightless shortcut of the CIFAR ResNets: fewer rows and columns, then channels of zeros.
    Features paddedShortcut(const std::string& block, Features features, std::int64_t channels,
                            std::int64_t stride) {
        const std::int64_t added = channels - features.channels;
        if (added < 0) {
            throw Misfit(fmt::format("{} loses channels and has no shortcut for that", block));
        }
        if (m_shortcutPool.empty()) {
            const auto* reason = "the shortcuts have no weights, as in the CIFAR ResNets";
            m_shortcutPool =
                m_assumptions.pick("shortcut-pool", guessed("subsample", reason), {"subsample", "avg"});
            m_zerosAround = m_assumptions.pick("shortcut-zeros", guessed("around", reason),
                                               {"around", "after"}) == "around";
        }
        features = m_builder.apply(block, "aten::avg_pool2d", features,
                                   {bothAxes(m_shortcutPool == "avg" ? stride : 1), bothAxes(stride)});
        const std::int64_t before = m_zerosAround ? added / 2 : 0;
        features = m_builder.apply(block, "aten::constant_pad_nd", features,
                                   {Shape{0, 0, 0, 0, before, added - before}});
        return {features.slot, channels};
    }

    Weights& m_weights;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
    ResNetOptions m_options;
    bool m_usesTimmNames;
    std::string m_shortcutPool;
    bool m_zerosAround = true;
    int m_depth = 2; // the stem and the head
    bool m_grouped = false;
};

} // namespace

Classifier buildResNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return ResNetBuilder(weights, config, assumptions).build();
}

} // namespace loupe
