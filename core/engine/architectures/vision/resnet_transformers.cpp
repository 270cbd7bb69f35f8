#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"

#include <fmt/format.h>

namespace loupe {
namespace {

class TransformersResNetBuilder {
public:
    TransformersResNetBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_assumptions(assumptions), m_builder(weights, assumptions) {
        // A config leaves out the settings that are at their defaults.
        const bool settled = member(config.config, "model_type") == "resnet";
        const auto usual = [&](const char* value) {
            return settled ? statedIn("config.json", value) : guessed(value, "as in transformers");
        };
        const auto flagged = [&](const char* key, const char* on, const char* off) {
            return usual(member(config.config, key) == true ? on : off);
        };
        m_firstStageStride = assumptions.pickInteger("first-stage-stride",
                                                     flagged("downsample_in_first_stage", "2", "1"), 1, 2);
        if (weights.hasModule("resnet.encoder.stages.0.layers.0.layer.2")) {
            const Proposal stride = flagged("downsample_in_bottleneck", "1x1", "3x3");
            m_stridedUnit = assumptions.pick("stride-in", stride, {"3x3", "1x1"}) == "3x3" ? 1 : 0;
        }
        m_activation = assumptions.pick(
            "activation", statedOr(member(config.config, "hidden_act"), usual("relu")), activationNames());
        m_builder.proposeNorms(usual("1e-5"));
    }

    Classifier build() {
        const Features input = m_builder.input("resnet.embedder.embedder.convolution");
        Features features = unit("resnet.embedder.embedder", input, 2, m_activation);
        features =
            m_builder.named("resnet.embedder.pooler",
                            m_builder.maxPool("resnet.embedder.pooler", features, 2), "resnet.embedder");
        std::int64_t stride = m_firstStageStride;
        for (const std::string& stage : m_weights.numberedIn("resnet.encoder.stages")) {
            for (const std::string& name : m_weights.numberedIn(stage + ".layers")) {
                features = block(name, features, std::exchange(stride, 1));
            }
            m_builder.named(stage, features, stage + ".layers");
            stride = 2;
        }
        const Features pooled = m_builder.globalPool("resnet.pooler", features, "avg");
        const Features scores = buildHead(m_builder, m_weights, m_assumptions, pooled);
        return m_builder.finish(fmt::format("ResNet-{}", m_depth), input, scores);
    }

private:
    Features activated(const std::string& owner, Features input, const std::string& kind) {
        return m_builder.named(owner + ".activation",
                               m_builder.activation(owner + ".activation", input, kind));
    }

    /// A convolution, its norm and perhaps an activation.
    Features unit(const std::string& name, Features features, std::int64_t stride,
                  const std::string& activation) {
        features = m_builder.norm(name + ".normalization",
                                  m_builder.convolution(name + ".convolution", features, {stride}));
        return m_builder.named(name, activation.empty() ? features : activated(name, features, activation));
    }

    Features block(const std::string& name, Features input, std::int64_t stride) {
        const int length = m_weights.hasModule(name + ".layer.2") ? 3 : 2;
        m_depth += length;
        Features features = input;
        for (int index = 0; index < length; ++index) {
            // transformers uses the configured activation only after the sum; inside a block it is ReLU.
            features = unit(fmt::format("{}.layer.{}", name, index), features,
                            index == m_stridedUnit ? stride : 1, index + 1 < length ? "relu" : "");
        }
        m_builder.named(name + ".layer", features);
        const Features shortcut =
            m_weights.hasModule(name + ".shortcut") ? unit(name + ".shortcut", input, stride, "") : input;
        return m_builder.named(name, activated(name, m_builder.sum(name, features, shortcut), m_activation));
    }

    Weights& m_weights;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
    std::int64_t m_firstStageStride = 1;
    int m_stridedUnit = 0;
    std::string m_activation;
    int m_depth = 2; // the stem and the head
};

} // namespace

Classifier buildTransformersResNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return TransformersResNetBuilder(weights, config, assumptions).build();
}

} // namespace loupe
