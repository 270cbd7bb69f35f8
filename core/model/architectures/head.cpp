#include "core/model/architectures/head.h"

#include <fmt/format.h>

#include <array>

namespace loupe {
namespace {

constexpr std::array kHeadNames{"fc", "linear", "classifier", "head", "last_linear"};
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
    throw Error("this ResNet has no classifier head, so it gives no class scores to explain",
                "Use a checkpoint that has one, or name the head's module with --assume head=NAME.");
}

} // namespace

Features buildHead(GraphBuilder& builder, Weights& weights, Assumptions& assumptions, Features pooled) {
    const std::string head = findHead(weights, assumptions);
    for (const std::string& name : {head, head + ".fc"}) {
        if (weights.has(name + ".weight")) {
            return builder.linear(name, pooled);
        }
    }

    // In a Sequential, activations and dropout show only as gaps in the numbering.
    Features features = pooled;
    std::string activation;
    bool awaitsActivation = false;
    bool afterGap = false;
    for (int index = 0; index < kLongestHead; ++index) {
        const std::string name = fmt::format("{}.{}", head, index);
        if (!weights.hasModule(name)) {
            afterGap = true;
            continue;
        }
        if (std::exchange(afterGap, false) && std::exchange(awaitsActivation, false)) {
            if (activation.empty()) {
                auto choices = activationNames();
                choices.insert(choices.end(), {"tanh", "sigmoid", "none"});
                activation = assumptions.pick("head-activation",
                                              guessed("relu", "the head has several layers"), choices);
            }
            features = activation == "none" ? features : builder.activation(head, features, activation);
        }
        if (weights.has(name + ".running_mean")) {
            features = builder.norm(name, features);
        } else {
            features = builder.linear(name, features);
            awaitsActivation = true;
        }
    }
    return features.slot == pooled.slot ? builder.linear(head, pooled) : features;
}

} // namespace loupe
