#include "core/engine/architectures/vision/recognition.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/checkpoint/state_dict.h"
#include "core/engine/architectures/vision/architectures.h"
#include "core/engine/architectures/vision/export_recipe.h"
#include "core/engine/architectures/vision/saved_layers.h"
#include "core/engine/architectures/vision/timm_settings.h"
#include "core/engine/graph/sized_graphs.h"
#include "core/saliency/python/python_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace loupe {
namespace {

Error unknownArchitecture(const std::string& why, const Checkpoint& checkpoint, const ModelConfig& config,
                          const std::string& otherWay = {}) {
    const std::string recipe = exportRecipe(checkpoint, config);
    const char* how = recipe.empty() ? "the model with torch.export or to ONNX, and open that file."
                                     : "it as .pt2 with these lines of Python, and open that file.";
    const char* byPython =
        libraryThatBuilds(checkpoint, config).empty()
            ? "name the Python file that defines it with --module FILE.py:EXPRESSION, or export "
            : "name a Python that has its library with --python PATH, or export ";
    const std::string advice = byPython + std::string(how);
    return Error("unknown architecture: " + why, otherWay.empty()
                                                     ? asSentence(advice.substr(0, advice.size() - 1))
                                                     : otherWay + "Otherwise " + advice)
        .withSnippet(recipe)
        .mendedBy(otherWay.empty() ? "--module" : "--assume")
        .ofKind(Error::Kind::UnknownArchitecture);
}

FoundNetwork chooseCandidate(const Checkpoint& checkpoint, const ModelConfig& config,
                             Assumptions& assumptions) {
    const std::vector<FoundNetwork> candidates = findNetworks(checkpoint);
    if (candidates.empty()) {
        if (checkpoint.tensors.empty()) {
            throw Error("unknown architecture: the file holds no tensors",
                        "Inspect the file to see what it holds.");
        }
        throw unknownArchitecture(
            fmt::format("its tensors, such as {}, are those of no family that is built from weights alone",
                        inQuotes(checkpoint.tensors.front().name)),
            checkpoint, config);
    }
    if (candidates.size() == 1) {
        return candidates.front();
    }
    std::vector<std::string> labels;
    std::ranges::transform(candidates, std::back_inserter(labels), &FoundNetwork::label);
    const auto first = guessed(labels.front(), fmt::format("the file holds {} networks", labels.size()));
    return *std::ranges::find(candidates, assumptions.pick("weights", first, labels), &FoundNetwork::label);
}

/// A config must be of this very architecture. A name that only resembles one is another network.
void stateConfig(const Architecture& architecture, const ModelConfig& config, Assumptions& assumptions) {
    if (config.library == ModelConfig::Library::Timm) {
        stateTimmConfig(architecture, config, assumptions);
    } else if (config.library == ModelConfig::Library::None) {
        stateTimmTraining(architecture, config.training, assumptions);
    } else if (config.architecture() != architecture.configType) {
        throw Misfit(fmt::format("{} calls it {}", config.origin, inQuotes(config.architecture())),
                     "If that config is another model's, assume config=ignore. ");
    }
}

/// Strikes off what the forward pass is known not to depend on.
void skipHarmless(Weights& weights, const Checkpoint& checkpoint, const FoundNetwork& chosen,
                  const Assumptions& assumptions) {
    const std::vector<FoundNetwork> candidates = findNetworks(checkpoint);
    std::map<std::string_view, const NamedTensor*> tensors;
    for (const NamedTensor& named : checkpoint.tensors) {
        tensors[named.name] = &named;
    }
    weights.skipWhere([&](const std::string& name) {
        const NamedTensor& named = *tensors.at(name);
        const bool isBeside = containerOf(name) == containerOf(chosen.prefix);
        const bool isOfOtherNetwork = std::ranges::any_of(candidates, [&](const FoundNetwork& other) {
            if (other.prefix == chosen.prefix) {
                return false;
            }
            return isBeside ? assumptions.isOverridden("weights") && !name.starts_with(chosen.prefix) &&
                                  name.starts_with(other.prefix)
                            : containerOf(name) == containerOf(other.prefix);
        });
        // Under its other keys a checkpoint keeps statistics and histories, and sometimes a part of the
        // model.
        const bool mayBeLayer = isBeside || name.ends_with("weight");
        return isOfOtherNetwork || !mayBeLayer || (isSecondCopy(name) && !isSecondCopy(chosen.prefix)) ||
               isOutsideForwardPass(named);
    });
}

void refuseUnused(const std::vector<std::string>& unused, const std::string& prefix,
                  Assumptions& assumptions) {
    if (unused.empty() && !assumptions.isOverridden("unused-weights")) {
        return;
    }
    const std::string cause = "no layer of one uses " + listNames(unused, 4);
    if (assumptions.pick("unused-weights", guessed("refuse", cause), {"ignore", "refuse"}) == "refuse" &&
        !unused.empty()) {
        // A module without tensors is listed with its class, and cannot be named as a head.
        const bool isOutside = !unused.back().ends_with(')') &&
                               (!unused.back().starts_with(prefix) || !unused.front().starts_with(prefix));
        throw Misfit(cause,
                     fmt::format("{}If the output does not depend on them, assume unused-weights=ignore. ",
                                 isOutside ? "If they follow the pooled features, list those modules in "
                                             "their order with --assume head=A,B. "
                                           : ""));
    }
}

/// A network under a name is a part of the user's module, whose forward() no checkpoint holds.
void listWrapper(const std::string& prefix, Assumptions& assumptions) {
    const std::string_view own = std::string_view(prefix).substr(containerOf(prefix).size());
    const bool isInUsersModule = std::ranges::any_of(split(own, "."), [](std::string_view name) {
        return !name.empty() && name != "module" && name != "_orig_mod" && !parseInteger(name);
    });
    if (isInUsersModule) {
        assumptions.pick("wrapper",
                         guessed("adds-nothing",
                                 fmt::format("the forward() around {} is not in the file; --module runs it",
                                             inQuotes(own.substr(0, own.size() - 1)))),
                         {"adds-nothing"});
    }
}

} // namespace

Classifier recogniseClassifier(const Checkpoint& checkpoint, const ModelConfig& config, Device device,
                               Assumptions& assumptions, const Progress& progress) {
    const FoundNetwork candidate = chooseCandidate(checkpoint, config, assumptions);
    Weights weights(checkpoint.tensors, candidate.prefix, device, progress,
                    SavedModules(*checkpoint.root, candidate.prefix));
    try {
        stateConfig(*candidate.architecture, config, assumptions);
        weights.modules().stateSettings(assumptions);
        Classifier classifier = functionOf(candidate.architecture->builder)(weights, config, assumptions);
        skipHarmless(weights, checkpoint, candidate, assumptions);
        std::vector<std::string> unused = weights.unused();
        if (!weights.modules().all().empty()) {
            SavedLayers saved = withSavedLayers(*classifier.graph, weights, assumptions);
            append(unused, saved.unused);
            append(unused, weights.modules().numbersOfWrappers());
            classifier.finalSquashing = saved.finalSquashing;
            classifier.graph = std::make_shared<const Graph>(saved.graph);
            classifier.sized = std::make_shared<SizedGraphs>(std::move(saved.graph), weights.device());
            classifier.whole = classifier.sized;
        }
        refuseUnused(unused, candidate.prefix, assumptions);
        listWrapper(candidate.prefix, assumptions);
        classifier.parameters = weights.parameterCount();
        return classifier;
    } catch (const Misfit& misfit) {
        throw unknownArchitecture(
            fmt::format("it is like the {} family, but {}", candidate.architecture->family, misfit.cause()),
            checkpoint, config, misfit.advice());
    }
}

} // namespace loupe
