#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/head.h"
#include "core/engine/architectures/vision/mobile_blocks.h"

namespace loupe {
namespace {

/// In timm a norm includes its activation, and the norms are numbered in their order.
std::vector<MobileUnit> timmUnits(const Weights& weights, const std::string& block) {
    const bool projectsLast = !weights.hasModule(block + ".conv_pwl");
    std::vector<MobileUnit> units;
    int norms = 0;
    for (const char* part : projectsLast ? std::vector{"conv", "conv_dw", "se", "conv_pw"}
                                         : std::vector{"conv_exp", "conv_pw", "conv_dw", "se", "conv_pwl"}) {
        const std::string name = block + '.' + part;
        if (weights.hasModule(name + ".conv_reduce")) {
            units.push_back({name + ".conv_reduce", name + ".conv_expand", name, true});
        } else if (weights.hasModule(name)) {
            const std::string norm = fmt::format("{}.bn{}", block, ++norms);
            units.push_back({name, norm, norm});
        }
    }
    return units;
}

class TimmMobileBuilder {
public:
    TimmMobileBuilder(Weights& weights, const ModelConfig& config, Assumptions& assumptions)
        : m_weights(weights), m_config(config), m_assumptions(assumptions), m_builder(weights, assumptions),
          m_stages(weights.numberedIn("blocks")), m_isV3(!weights.hasModule("bn2")),
          m_hasGates(weights.hasModule("blocks.3.0.se")) {}

    Classifier build() {
        const bool isSmall = m_isV3 && m_stages.size() == 6;
        m_builder.proposeNorms(propose("1e-5", "timm's default; its tf_ models have 1e-3"));
        const bool padsUnevenly =
            m_assumptions.pick("padding", propose("even", "timm's default; its tf_ models have \"same\""),
                               {"even", "same"}) == "same";
        const auto strides = pickNumbers(
            m_assumptions, "strides", propose(isSmall ? "2,2,2,1,2,1" : usualStageStrides(m_stages.size())),
            m_stages.size(), 2);
        const MobileStyle style{
            m_assumptions.pick("activation", propose(usualActivation()), activationNames()), m_isV3,
            padsUnevenly ? Padding::Same : Padding::Even};
        const std::size_t reluStages = isSmall ? 2 : 3;

        const Features input = m_builder.input("conv_stem");
        Features features = buildMobileUnit(m_builder, {"conv_stem", "bn1", "bn1"}, input, 2, style);
        std::size_t blocks = 0;
        for (std::size_t stage = 0; stage < m_stages.size(); ++stage) {
            const MobileStyle own{m_isV3 && stage < reluStages ? "relu" : style.activation, m_isV3,
                                  style.padding};
            for (std::int64_t stride = strides[stage];
                 const std::string& block : m_weights.numberedIn(m_stages[stage])) {
                features = buildMobileBlock(m_builder, m_weights, block, timmUnits(m_weights, block),
                                            features, std::exchange(stride, 1), own);
                ++blocks;
            }
            m_builder.named(m_stages[stage], features);
        }
        features = pooled(m_builder.named("blocks", features), style);
        Classifier classifier = m_builder.finish(m_isV3 ? "MobileNetV3" : "MobileNetV2", input,
                                                 buildHead(m_builder, m_weights, m_assumptions, features));
        classifier.usual = {.interpolation = "bicubic", .reason = "timm's default"};
        return !m_isV3 && (m_hasGates || contains(m_config.architecture(), "efficientnet"))
                   ? asEfficientNet(classifier, blocks, features.channels)
                   : classifier;
    }

private:
    Proposal propose(std::string value, std::string reason = "as in timm") const {
        return m_config.usual(std::move(value), std::move(reason));
    }

    const char* usualActivation() const {
        if (m_isV3) {
            return m_hasGates || m_weights.hasModule("blocks.2.0.se")
                       ? "hardswish"
                       : "relu"; // the "minimal" ones have neither
        }
        if (m_hasGates) {
            return "silu";
        }
        return m_weights.hasModule("blocks.0.0.conv_exp") ? "relu" : "relu6";
    }

    Features pooled(Features features, const MobileStyle& style) {
        if (!m_isV3) {
            return m_builder.assumedPool(
                "global_pool", buildMobileUnit(m_builder, {"conv_head", "bn2", "bn2"}, features, 1, style),
                propose("avg"));
        }
        return m_builder.activation(
            "act2",
            m_builder.linear("conv_head", m_builder.assumedPool("global_pool", features, propose("avg"))),
            style.activation);
    }

    Weights& m_weights;
    const ModelConfig& m_config;
    Assumptions& m_assumptions;
    GraphBuilder m_builder;
    std::vector<std::string> m_stages;
    bool m_isV3;
    bool m_hasGates;
};

} // namespace

Classifier buildTimmMobile(Weights& weights, const ModelConfig& config, Assumptions& assumptions) {
    return TimmMobileBuilder(weights, config, assumptions).build();
}

} // namespace loupe
