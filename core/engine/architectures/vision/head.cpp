#include "core/engine/architectures/vision/head.h"

#include "core/base/ledger.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace loupe {
namespace {

constexpr std::array kHeadNames{"fc", "linear", "classifier", "head", "last_linear", "heads"};
constexpr int kLongestHead = 32;

/// The modules from the features to the scores, in their order.
std::vector<std::string> findHead(Weights& weights, Assumptions& assumptions) {
    if (assumptions.isOverridden("head")) {
        const std::string chosen = assumptions.pick("head", {});
        std::vector<std::string> modules;
        // From the last on, since one beside the network may take the name of one inside it.
        const auto names = split(chosen, ",");
        for (const std::string_view name : names | std::views::reverse) {
            if (modules.insert(modules.begin(), weights.moduleNamed(std::string(trimmed(name))))->empty()) {
                throw assumptions.invalid(
                    "head",
                    "Name the modules that follow the pooled features, in their order, with commas between.");
            }
        }
        for (const std::string name : kHeadNames) { // the backbone's own, which the user has passed over
            if (std::ranges::count(modules, name) == 0) {
                weights.skipModule(name);
            }
        }
        return modules;
    }
    for (const std::string name : kHeadNames) {
        // Without classes, timm's ConvNeXt still has a head, which only normalises.
        const bool onlyNormalises = weights.hasModule(name + ".norm") && weights.firstMatrixIn(name).empty();
        if (weights.hasModule(name) && !onlyNormalises) {
            return {name};
        }
    }
    for (const std::string name : kHeadNames) {
        if (weights.adoptSibling(name)) {
            return {assumptions.pick("head", guessed(name, "it stands beside a backbone that has none"))};
        }
    }
    std::vector<std::string> left = weights.unused();
    std::erase_if(left, [](const std::string& name) { return !name.ends_with("weight"); });
    if (!left.empty()) {
        throw Misfit("it has no classifier head under a usual name, and no layer of one uses " +
                         listNames(left),
                     "If those are its head, list their modules in order with --assume head=A,B. ");
    }
    throw Error("this network has no classifier head, so it gives no class scores to explain",
                "Use a checkpoint that has one, or name the head's module with --assume head=NAME.")
        .mendedBy("--assume");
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
        if (!weights.has(name + ".weight")) {
            if (const Features inSequence = sequence(name, features); inSequence.slot != features.slot) {
                return inSequence;
            }
        }
        awaitsActivation = true;
        return builder.linear(name, features);
    }

    /// Activations and dropout show only as gaps in the numbering.
    Features sequence(const std::string& owner, Features features) {
        const bool isSaved = weights.modules().find(weights.pathOf(owner)) != nullptr &&
                             !assumptions.isOverridden("head-activation");
        bool afterGap = false;
        for (int index = 0; index < kLongestHead; ++index) {
            const std::string name = fmt::format("{}.{}", owner, index);
            if (!weights.hasModule(name)) {
                features = isSaved ? savedActivation(name, features) : features;
                afterGap = !isSaved;
                continue;
            }
            if (std::exchange(afterGap, false) && std::exchange(awaitsActivation, false)) {
                features = activated(owner, features);
            }
            features = module(name, features);
        }
        return features;
    }

    /// A sigmoid or softmax is left to whoever knows whether the model ends there.
    Features savedActivation(const std::string& name, Features features) {
        const SavedModule* saved = weights.modules().find(weights.pathOf(name));
        const std::string kind = saved != nullptr ? saved->activation() : "";
        if (kind.empty() || kind == "sigmoid" || kind.ends_with("softmax")) {
            return features;
        }
        awaitsActivation = false;
        return builder.activation(name, features, kind);
    }

    /// Whether the forward code has an activation between two modules is not saved anywhere.
    Features chain(const std::vector<std::string>& modules, Features features) {
        for (const std::string& name : modules) {
            features =
                module(name, std::exchange(awaitsActivation, false) ? activated(name, features) : features);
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
    return HeadBuilder{builder, weights, assumptions, usualActivation}.chain(findHead(weights, assumptions),
                                                                             pooled);
}

} // namespace loupe
