#include "core/model/architectures/recognition.h"

#include "core/base/text.h"
#include "core/checkpoint/state_dict.h"
#include "core/model/architectures/architectures.h"
#include "core/model/architectures/export_recipe.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::string_view kTopLevel = "(top level)";

struct Candidate {
    const Architecture* architecture;
    std::string prefix;

    std::string label() const { return prefix.empty() ? std::string(kTopLevel) : prefix; }
};

std::vector<Candidate> findCandidates(const Checkpoint& checkpoint) {
    std::vector<Candidate> candidates;
    for (const NamedTensor& named : checkpoint.tensors) {
        for (const Architecture& architecture : architectureTable()) {
            if (named.name.ends_with(architecture.signature)) {
                std::string prefix = named.name.substr(0, named.name.size() - architecture.signature.size());
                if (prefix.empty() || prefix.ends_with('.') || prefix.ends_with('/')) {
                    candidates.push_back({&architecture, std::move(prefix)});
                }
            }
        }
    }
    // A training script evaluates the plain weights by default.
    std::ranges::stable_partition(candidates,
                                  [](const Candidate& each) { return !isSecondCopy(each.prefix); });
    return candidates;
}

Error unknownArchitecture(const std::string& why, const Checkpoint& checkpoint,
                          const std::string& otherWay = {}) {
    Error error("unknown architecture: " + why,
                otherWay + "Export it as .pt2 with these lines of Python, and open that file.");
    const bool loadsInPyTorch = checkpoint.format.starts_with("torch") || checkpoint.format == "safetensors";
    return loadsInPyTorch ? error.withSnippet(exportRecipe(checkpoint))
                          : Error(error.cause(),
                                  "Export the model from PyTorch with torch.export, and open the .pt2 file.");
}

Candidate chooseCandidate(const Checkpoint& checkpoint, Assumptions& assumptions) {
    const std::vector<Candidate> candidates = findCandidates(checkpoint);
    if (candidates.empty()) {
        if (checkpoint.tensors.empty()) {
            throw Error("unknown architecture: the file holds no tensors",
                        "Inspect the file to see what it holds.");
        }
        throw unknownArchitecture(
            fmt::format("its tensors, such as {}, are those of no family that is built from weights alone",
                        inQuotes(checkpoint.tensors.front().name)),
            checkpoint);
    }
    if (candidates.size() == 1) {
        return candidates.front();
    }
    std::vector<std::string> labels;
    std::ranges::transform(candidates, std::back_inserter(labels), &Candidate::label);
    const auto first = guessed(labels.front(), fmt::format("the file holds {} networks", labels.size()));
    return *std::ranges::find(candidates, assumptions.pick("weights", first, labels), &Candidate::label);
}

void refuseUnusedWeights(const Weights& weights, Assumptions& assumptions) {
    const std::vector<std::string> unused = weights.unused();
    if (unused.empty()) {
        return;
    }
    const std::string examples =
        inQuotes(unused.front()) + (unused.size() > 1 ? fmt::format(" and {} more", unused.size() - 1) : "");
    // A stray vector or number is a loss's class weights or a counter. A matrix, or anything inside the
    // network's own layers, is a part of the model that we would leave out.
    const bool harmless = std::ranges::none_of(unused, [&](const std::string& key) {
        return weights.isInsideUsedModule(key) || (key.ends_with("weight") && weights.shape(key).size() > 1);
    });
    const auto proposal = guessed(harmless ? "ignore" : "refuse", "no layer uses " + examples);
    if (assumptions.pick("unused-weights", proposal, {"ignore", "refuse"}) == "refuse") {
        throw Misfit("no layer of one uses " + examples,
                     "If its output does not depend on them, assume unused-weights=ignore. ");
    }
}

} // namespace

Classifier recogniseClassifier(const Checkpoint& checkpoint, const ModelConfig& config, Device device,
                               Assumptions& assumptions, const Progress& progress) {
    const Candidate candidate = chooseCandidate(checkpoint, assumptions);
    Weights weights(checkpoint.tensors, candidate.prefix, device, progress);
    try {
        Classifier classifier = candidate.architecture->build(weights, config, assumptions);
        refuseUnusedWeights(weights, assumptions);
        classifier.parameters = weights.parameterCount();
        return classifier;
    } catch (const Misfit& misfit) {
        throw unknownArchitecture(
            fmt::format("it is like the {} family, but {}", candidate.architecture->family, misfit.cause()),
            checkpoint, misfit.advice());
    }
}

bool hasKnownArchitecture(const Checkpoint& checkpoint) {
    return !findCandidates(checkpoint).empty();
}

} // namespace loupe
