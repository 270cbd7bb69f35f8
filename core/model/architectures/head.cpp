#include "core/model/architectures/head.h"

#include <fmt/format.h>

#include <array>

namespace loupe {
namespace {

constexpr std::array kHeadNames{"fc", "linear", "classifier", "head", "last_linear", "heads"};
constexpr int kLongestHead = 32;

std::string findHead(Weights& weights, Assumptions& assumptions) {
    for (const std::string name : kHeadNames) {
        if (weights.hasModule(name)) {
            return name;
        }
    }
    for (const std::string name : kHeadNames) {
        if (assumptions.isOverridden("head") || weights.adoptSibling(name)) {
            std::string chosen =
                assumptions.pick("head", guessed(name, "it stands beside a backbone that has none"));
            if (!weights.hasModule(chosen) && !weights.adoptSibling(chosen)) {
                throw assumptions.invalid("head", "Name the module that holds the last linear layer.");
            }
            return chosen;
        }
    }
    throw Error("this network has no classifier head, so it gives no class scores to explain",
                "Use a checkpoint that has one, or name the head's module with --assume head=NAME.");
}

struct HeadBuilder {
    GraphBuilder& builder;
    Weights& weights;
    Assumptions& assumptions;
    const std::string& usualActivation;
    std::string activation;
    bool awaitsActivation = false;

    Features module(const std::string& name, Features features) {
        if (weights.has(name + ".running_mean")) {
            return builder.norm(name, features);
        }
        if (weights.has(name + ".weight") && weights.shape(name + ".weight").size() == 1) {
            return builder.layerNorm(name, features);
        }
        for (const char* inner : {".fc", ".head"}) {
            if (!weights.has(name + ".weight") && weights.hasModule(name + inner)) {
                return module(name + inner, features);
            }
        }
        const Features inSequence = weights.has(name + ".weight") ? features : sequence(name, features);
        awaitsActivation |= inSequence.slot == features.slot;
        return inSequence.slot == features.slot ? builder.linear(name, features) : inSequence;
    }

    /// Activations and dropout show only as gaps in the numbering.
    Features sequence(const std::string& owner, Features features) {
        bool afterGap = false;
        for (int index = 0; index < kLongestHead; ++index) {
            const std::string name = fmt::format("{}.{}", owner, index);
            if (!weights.hasModule(name)) {
                afterGap = true;
                continue;
            }
            if (std::exchange(afterGap, false) && std::exchange(awaitsActivation, false)) {
                features = activated(owner, features);
            }
            features = module(name, features);
        }
        return features;
    }

    Features activated(const std::string& owner, Features features) {
        if (activation.empty()) {
            auto choices = activationNames();
            choices.insert(choices.end(), {"tanh", "sigmoid", "none"});
            activation = assumptions.pick("head-activation",
                                          guessed(usualActivation, "the head has several layers"), choices);
        }
        return activation == "none" ? features : builder.activation(owner, features, activation);
    }
};

} // namespace

Features buildHead(GraphBuilder& builder, Weights& weights, Assumptions& assumptions, Features pooled,
                   const std::string& usualActivation) {
    return HeadBuilder{builder, weights, assumptions, usualActivation}.module(findHead(weights, assumptions),
                                                                              pooled);
}

} // namespace loupe
