#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"

namespace loupe {
namespace {

class DenseNetBuilder {
public:
    DenseNetBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_config(config), m_assumptions(assumptions), m_builder(weights, assumptions) {
        m_builder.proposeNorms(config.usual("1e-5", "PyTorch's default"));
    }

    Classifier build() {
        const Features input = m_builder.input("features.conv0");
        const bool isSmall = m_weights.shape("features.conv0.weight")[2] <= 3;
        Features features = m_builder.convolution("features.conv0", input, {isSmall ? 1 : 2});
        if (m_weights.hasModule("features.norm0")) {
            features = normAndRelu("features.norm0", "features.relu0", features);
        }
        if (!isSmall) {
            features = m_builder.named("features.pool0", m_builder.maxPool("features.pool0", features, 2));
        }
        int depth = 1;
        for (int number = 1; m_weights.hasModule(fmt::format("features.denseblock{}", number)); ++number) {
            const std::string block = fmt::format("features.denseblock{}", number);
            for (int layer = 1; m_weights.hasModule(fmt::format("{}.denselayer{}", block, layer));
                 ++layer, depth += 2) {
                features = m_builder.join(block, features,
                                          denseLayer(fmt::format("{}.denselayer{}", block, layer), features));
            }
            features =
                transition(fmt::format("features.transition{}", number), m_builder.named(block, features));
            ++depth;
        }
        features = m_builder.activation(
            "features", m_builder.named("features", m_builder.norm("features.norm5", features)), "relu");
        const Features pooled =
            m_builder.assumedPool("global_pool", features, m_config.usual("avg", "as in the paper"));
        Classifier classifier = m_builder.finish(fmt::format("DenseNet-{}", depth), input,
                                                 buildHead(m_builder, m_weights, m_assumptions, pooled));
        classifier.forSmallPictures = isSmall;
        return classifier;
    }

private:
    Features normAndRelu(const std::string& norm, const std::string& relu, Features features) {
        return m_builder.named(relu, m_builder.activation(relu, m_builder.norm(norm, features), "relu"));
    }

    Features denseLayer(const std::string& name, Features features) {
        // torchvision's published files spell "norm.1", and its modules "norm1".
        const char* dot = m_weights.hasModule(name + ".norm.1") ? "." : "";
        for (const int half : {1, 2}) {
            features = normAndRelu(fmt::format("{}.norm{}{}", name, dot, half),
                                   fmt::format("{}.relu{}", name, half), features);
            features = m_builder.convolution(fmt::format("{}.conv{}{}", name, dot, half), features);
            m_builder.named(fmt::format("{}.conv{}", name, half), features);
        }
        return m_builder.named(name, features);
    }

    Features transition(const std::string& name, Features features) {
        if (!m_weights.hasModule(name)) {
            return features;
        }
        features =
            m_builder.convolution(name + ".conv", normAndRelu(name + ".norm", name + ".relu", features));
        return m_builder.named(
            name, m_builder.apply(name + ".pool", "aten::avg_pool2d", features, {bothAxes(2), bothAxes(2)}),
            name + ".pool");
    }

    Weights& m_weights;
    const ModelConfig& m_config;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
};

} // namespace

Classifier buildDenseNet(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return DenseNetBuilder(weights, config, assumptions).build();
}

} // namespace loupe
