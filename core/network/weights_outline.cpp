#include "core/network/weights_outline.h"

#include "core/checkpoint/roles.h"
#include "core/checkpoint/state_dict.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace loupe {
namespace {

constexpr const char* kUnusedLayer = "(unused)";

std::string moduleOfKey(std::string key) {
    std::ranges::replace(key, '/', '.');
    const std::size_t last = key.rfind('.');
    return last == std::string::npos || last == 0 ? key : key.substr(0, last);
}

} // namespace

Outline outlineOfWeights(const Checkpoint& checkpoint) {
    StateDict model = findStateDict(checkpoint.tensors, checkpoint.root);
    std::ranges::stable_sort(model.tensors, isNaturallyBefore, &NamedTensor::name);
    Outline outline;
    std::unordered_map<std::string, std::size_t> nodes;
    std::map<StoragePlace, int> stored;
    for (const NamedTensor& named : model.tensors) {
        const std::string module = moduleOfKey(named.name);
        const auto [node, isNewModule] = nodes.try_emplace(module, outline.nodes.size());
        if (isNewModule) {
            outline.nodes.push_back({.layer = module, .module = module});
        }
        const int place = static_cast<int>(outline.weights.size());
        const std::optional<StoragePlace> bytes = storagePlaceOf(*named.tensor);
        const bool isTied = bytes && !stored.try_emplace(*bytes, place).second;
        outline.nodes[node->second].weights.push_back(isTied ? stored.at(*bytes) : place);
        if (!isTied) {
            outline.weights.push_back(
                {model.prefix + named.name, named.tensor->shape, roleOf(named) <= TensorRole::Codes});
        }
    }
    return outline;
}

void addUnusedWeights(Outline& outline) {
    std::set<int> used;
    for (const Outline::Node& node : outline.nodes) {
        used.insert(node.weights.begin(), node.weights.end());
    }
    Outline::Node unused{.layer = kUnusedLayer, .module = kUnusedLayer};
    for (int weight = 0; weight < std::ssize(outline.weights); ++weight) {
        if (outline.weights[weight].isLearnt && !used.contains(weight)) {
            unused.weights.push_back(weight);
        }
    }
    if (!unused.weights.empty()) {
        outline.nodes.push_back(std::move(unused));
    }
}

std::vector<int> tensorsOfWeights(const Outline& outline, const Checkpoint& checkpoint) {
    // A module that is pickled or built by Python names its weights without the checkpoint's prefixes.
    std::unordered_map<std::string_view, int> byName;
    std::unordered_map<std::string_view, int> byEnding;
    for (int place = 0; place < std::ssize(checkpoint.tensors); ++place) {
        const std::string_view name = checkpoint.tensors[place].name;
        byName.emplace(name, place);
        const bool isOfModel = !isTrainingState(name) && !isSecondCopy(name);
        for (std::size_t at = name.find_first_of("./"); isOfModel && at != std::string_view::npos;
             at = name.find_first_of("./", at + 1)) {
            const auto [ending, isNew] = byEnding.emplace(name.substr(at + 1), place);
            if (name.size() < checkpoint.tensors[ending->second].name.size()) {
                ending->second = place;
            }
        }
    }
    std::vector<int> places;
    for (const Outline::Weight& weight : outline.weights) {
        const auto& known = byName.contains(weight.name) ? byName : byEnding;
        const auto found = known.find(weight.name);
        const bool fits =
            found != known.end() && checkpoint.tensors[found->second].tensor->shape == weight.shape;
        places.push_back(fits ? found->second : -1);
    }
    return places;
}

} // namespace loupe
