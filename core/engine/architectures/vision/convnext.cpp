#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"

#include <array>

namespace loupe {
namespace {

/// One library's names. In the patterns, {0} is the stage, {1} twice that, and {2} one more.
struct ConvNextNames {
    std::string stem;
    std::string stemNorm;
    std::string downsampling; ///< its norm is 0 and its convolution 1
    std::string stage;
    std::string blocks;
    std::array<const char*, 6> parts; ///< depthwise, norm, expansion, response norm, projection, scale
    std::string trunk;
    std::string lastNorm; ///< empty where it is in the head
};

ConvNextNames convNextNames(const Weights& weights) {
    if (weights.hasModule("features")) {
        return {"features.0.0",
                "features.0.1",
                "features.{1}",
                "features.{2}",
                "",
                {"block.0", "block.2", "block.3", "grn", "block.5", "layer_scale"},
                "features",
                ""};
    }
    if (weights.hasModule("stages")) {
        return {"stem.0",     "stem.1",   "stages.{0}.downsample",
                "stages.{0}", ".blocks",  {"conv_dw", "norm", "mlp.fc1", "mlp.grn", "mlp.fc2", "gamma"},
                "stages",     "head.norm"};
    }
    const std::string root = weights.hasModule("convnext") ? "convnext" : "convnextv2";
    return {root + ".embeddings.patch_embeddings",
            root + ".embeddings.layernorm",
            root + ".encoder.stages.{0}.downsampling_layer",
            root + ".encoder.stages.{0}",
            ".layers",
            {"dwconv", "layernorm", "pwconv1", "grn", "pwconv2", "layer_scale_parameter"},
            root + ".encoder",
            root + ".layernorm"};
}

class ConvNextBuilder {
public:
    ConvNextBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_config(config), m_assumptions(assumptions), m_builder(weights, assumptions),
          m_names(convNextNames(weights)) {
        m_builder.proposeNorms(config.usual("1e-6", "as in the paper"));
        m_activation = assumptions.pick("activation", config.setting("hidden_act", "gelu", "as in the paper"),
                                        activationNames());
    }

    Classifier build() {
        const Features input = m_builder.input(m_names.stem);
        Features features = channelNorm(m_names.stemNorm, patches(m_names.stem, input));
        const auto nameOf = [](const std::string& pattern, int stage) {
            return fmt::format(fmt::runtime(pattern), stage, 2 * stage, 2 * stage + 1);
        };
        for (int stage = 0; m_weights.hasModule(nameOf(m_names.stage, stage)); ++stage) {
            if (const std::string down = nameOf(m_names.downsampling, stage); stage > 0) {
                features = m_builder.named(down, patches(down + ".1", channelNorm(down + ".0", features)));
            }
            for (const std::string& name :
                 m_weights.numberedIn(nameOf(m_names.stage, stage) + m_names.blocks)) {
                features = block(name, features);
            }
            m_builder.named(nameOf(m_names.stage, stage), features);
        }
        features = m_builder.assumedPool("avgpool", m_builder.named(m_names.trunk, features),
                                         m_config.usual("avg", "as in the paper"));
        if (m_names.lastNorm.ends_with(".layernorm")) {
            const Json& stated = member(m_config.config, "layer_norm_eps");
            features = m_builder.layerNorm(m_names.lastNorm, features,
                                           stated.is_number() ? stated.get<double>() : 1e-12);
        } else if (!m_names.lastNorm.empty()) {
            features = m_builder.layerNorm(m_names.lastNorm, features);
        }
        if (m_weights.hasModule("head.pre_logits")) {
            features = m_builder.activation("head.pre_logits",
                                            m_builder.linear("head.pre_logits.fc", features), "gelu");
        }
        Classifier classifier = m_builder.finish(m_hasResponseNorm ? "ConvNeXt V2" : "ConvNeXt", input,
                                                 buildHead(m_builder, m_weights, m_assumptions, features));
        classifier.usual = {.resize = "236", .reason = "as for torchvision's ConvNeXt-T"};
        return classifier;
    }

private:
    Features patches(const std::string& name, Features input) {
        return m_builder.convolution(
            name, input, {.stride = m_weights.shape(name + ".weight").back(), .padding = Padding::None});
    }

    Features permuted(const std::string& layer, Features input, const Shape& order) {
        return m_builder.apply(layer, "aten::permute", input, {order});
    }

    Features channelNorm(const std::string& name, Features input) {
        return m_builder.named(
            name,
            permuted(name, m_builder.layerNorm(name, permuted(name, input, {0, 2, 3, 1})), {0, 3, 1, 2}));
    }

    /// x + weight × x × (a channel's norm over the mean of all channels') + bias.
    Features responseNorm(const std::string& name, Features input) {
        m_hasResponseNorm = true;
        const Features norms =
            m_builder.apply(name, "aten::linalg_vector_norm", input, {2, Shape{1, 2}, true});
        const Features mean =
            m_builder.apply(name, "aten::add.Scalar",
                            m_builder.apply(name, "aten::mean.dim", norms, {Shape{3}, true}), {1e-6});
        Features features =
            m_builder.apply(name, "aten::mul.Tensor", input,
                            {m_builder.apply(name, "aten::div.Tensor", norms, {mean.slot}).slot});
        features = m_builder.apply(name, "aten::add.Tensor", m_builder.scaled(name + ".weight", features),
                                   {m_builder.perFeature(name + ".bias", input.channels)});
        return m_builder.named(name, m_builder.sum(name, features, input));
    }

    Features block(const std::string& name, Features input) {
        const auto part = [&](std::size_t index) { return name + '.' + m_names.parts.at(index); };
        Features features = m_builder.layerNorm(
            part(1), permuted(moduleAround(part(1)), m_builder.convolution(part(0), input), {0, 2, 3, 1}));
        features =
            m_builder.activation(moduleAround(part(2)), m_builder.linear(part(2), features), m_activation);
        features = m_builder.linear(part(4), m_weights.hasModule(part(3)) ? responseNorm(part(3), features)
                                                                          : features);
        return m_builder.named(
            name,
            m_builder.sum(name, permuted(name, m_builder.scaled(part(5), features), {0, 3, 1, 2}), input));
    }

    Weights& m_weights;
    const ModelConfig& m_config;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
    ConvNextNames m_names;
    std::string m_activation;
    bool m_hasResponseNorm = false;
};

} // namespace

Classifier buildConvNext(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return ConvNextBuilder(weights, config, assumptions).build();
}

} // namespace loupe
