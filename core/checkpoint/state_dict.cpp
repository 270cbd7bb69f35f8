#include "core/checkpoint/state_dict.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

enum class Likelihood { Helper, SecondCopy, Unnamed, Named };

Likelihood likelihoodOf(std::string_view container) {
    const std::string_view last =
        container.substr(containerOf(container.substr(0, container.size() - 1)).size());
    if (hasWord(container, "/", {"hyper_parameters", "callbacks", "args", "cfg", "config", "constants"})) {
        return Likelihood::Helper;
    }
    // Under Lightning's WeightAveraging, "state_dict" has the average and these have the last step.
    if (isSecondCopy(container) || hasWord(container, "/", {"current_model_state"})) {
        return Likelihood::SecondCopy;
    }
    const bool named = hasWord(last, "/_", {"model", "module", "net", "network", "weights", "params"}) ||
                       hasWord(last, "/", {"state_dict", "statedict"});
    return named ? Likelihood::Named : Likelihood::Unnamed;
}

/// Modules, and dicts that state_dict() made, by their paths. All that lies below one belongs to it.
using WholeDicts = std::map<std::string, const Value*, std::less<>>;

WholeDicts wholeDictsIn(const Value& root) {
    WholeDicts dicts;
    walk(
        root,
        [&](const Visit& visit) {
            const Value& value = visit.value;
            const bool isWhole =
                value.kind == Value::Kind::Module ||
                (value.dictState != nullptr && value.dictState->find("_metadata") != nullptr);
            if (isWhole) {
                dicts.emplace(visit.depth == 0 ? "" : visit.path + '/', &value);
            }
            return !isWhole;
        },
        Repeats::Entered);
    return dicts;
}

std::string_view ownerOf(std::string_view name, const WholeDicts& dicts) {
    const auto after = dicts.upper_bound(name);
    return after != dicts.begin() && name.starts_with(std::prev(after)->first)
               ? name.substr(0, std::prev(after)->first.size())
               : containerOf(name);
}

/// Containers with their counts of elements.
using ContainerSizes = std::map<std::string_view, std::int64_t>;

ContainerSizes likeliestContainers(const ContainerSizes& sizes) {
    std::int64_t largest = 0;
    for (const auto& [container, size] : sizes) {
        largest = std::max(largest, size);
    }
    std::map<Likelihood, ContainerSizes> ranked;
    for (const auto& [container, size] : sizes) {
        // A small "params" in a tree of nested dicts is a part of the model, not the model.
        const Likelihood likelihood = likelihoodOf(container);
        ranked[likelihood == Likelihood::Named && size < largest / 100 ? Likelihood::Unnamed : likelihood]
              [container] = size;
    }
    if (ranked.empty()) {
        return {};
    }
    auto best = ranked.rbegin()->second;
    if (best.size() > 1 && best.contains("") &&
        best[""] < largest / 100) { // a loss or a counter beside the networks
        best.erase("");
    }
    return best;
}

/// Adds the containers with layers that the chosen ones lack. A copy of the model under another name has
/// none.
void addOtherNetworks(const std::vector<NamedTensor>& tensors, const WholeDicts& dicts,
                      const ContainerSizes& sizes, ContainerSizes& chosen) {
    const auto layerOf = [&](const NamedTensor& named) {
        const std::string_view key = std::string_view(named.name).substr(ownerOf(named.name, dicts).size());
        return std::pair(key.substr(key.starts_with("module.") ? key.find('.') + 1 : 0), named.tensor->shape);
    };
    std::set<std::pair<std::string_view, Shape>> layers;
    for (const NamedTensor& named : tensors) {
        if (chosen.contains(ownerOf(named.name, dicts))) {
            layers.insert(layerOf(named));
        }
    }
    for (const NamedTensor& named : tensors) {
        const std::string_view owner = ownerOf(named.name, dicts);
        if (sizes.contains(owner) && !chosen.contains(owner) && named.name.ends_with("weight") &&
            named.tensor->shape.size() > 1 && likelihoodOf(owner) >= Likelihood::Unnamed &&
            !hasWord(owner, "/_", {"criterion", "loss"}) && !layers.contains(layerOf(named))) {
            chosen[owner] = sizes.at(owner);
        }
    }
}

constexpr const char* kOneModelMark = "is one model";

StateDict allLayersOf(const std::vector<NamedTensor>& tensors) {
    StateDict found;
    std::set<std::string> leftOut;
    for (const NamedTensor& named : tensors) {
        const TensorRole role = roleOf(named);
        if (role < TensorRole::Counter && isSecondCopy(containerOf(named.name))) {
            leftOut.insert(named.name.substr(0, named.name.find('/') + 1));
        } else if (role < TensorRole::Counter) {
            found.tensors.push_back(named);
        }
    }
    if (found.tensors.empty()) {
        return {};
    }
    found.prefix = found.tensors.front().name.substr(0, found.tensors.front().name.find('/') + 1);
    if (!isOneOf(found.prefix, "params/ model_weights/") ||
        !std::ranges::all_of(
            found.tensors, [&](const NamedTensor& named) { return named.name.starts_with(found.prefix); })) {
        found.prefix.clear();
    }
    for (NamedTensor& named : found.tensors) {
        named.name.erase(0, found.prefix.size());
    }
    found.leftOut.assign(leftOut.begin(), leftOut.end());
    return found;
}

} // namespace

const Value& asOneModel(const Value& root, ValueArena& arena) {
    Value& mark = arena.add(Value::Kind::Dict);
    arena.insert(mark, kOneModelMark, arena.addBool(true));
    Value& marked = arena.add(Value::Kind::None) = root;
    marked.dictState = &mark;
    return marked;
}

StateDict findStateDict(const std::vector<NamedTensor>& tensors, const Value* root) {
    if (root != nullptr && root->dictState != nullptr && root->dictState->find(kOneModelMark) != nullptr) {
        return allLayersOf(tensors);
    }
    const WholeDicts dicts = root != nullptr ? wholeDictsIn(*root) : WholeDicts();
    ContainerSizes sizes;
    for (const auto& [name, tensor] : tensors) {
        if (!isTrainingState(name)) {
            sizes[ownerOf(name, dicts)] += tensor->elementCount();
        }
    }
    ContainerSizes chosen = likeliestContainers(sizes);
    addOtherNetworks(tensors, dicts, sizes, chosen);
    StateDict found;
    if (chosen.empty()) {
        return found;
    }
    const std::string_view first = chosen.begin()->first;
    found.prefix = containerOf({first.begin(), std::ranges::mismatch(first, chosen.rbegin()->first).in1});
    found.whole = chosen.size() == 1 && dicts.contains(first) ? dicts.find(first)->second : nullptr;
    for (const auto& [name, tensor] : tensors) {
        if (chosen.contains(ownerOf(name, dicts)) && (found.whole != nullptr || !isTrainingState(name))) {
            found.tensors.push_back({name.substr(found.prefix.size()), tensor});
        }
    }
    for (const auto& [container, size] : sizes) {
        if (!chosen.contains(container) && size > 1 && likelihoodOf(container) != Likelihood::Helper) {
            found.leftOut.emplace_back(container);
        } else if (chosen.contains(container) && chosen.size() > 1) {
            found.networks.emplace_back(container);
        }
    }
    return found;
}

bool mayBeOneNetwork(std::string_view prefix, std::string_view other) {
    const Likelihood likelihood = likelihoodOf(prefix);
    return prefix == other || prefix.empty() || other.empty() ||
           (likelihood == likelihoodOf(other) && likelihood != Likelihood::Unnamed);
}

const NamedTensor& findTensor(const std::vector<NamedTensor>& tensors, const std::string& name) {
    if (const auto exact = std::ranges::find(tensors, name, &NamedTensor::name); exact != tensors.end()) {
        return *exact;
    }
    std::vector<const NamedTensor*> ending;
    std::vector<std::string> names;
    for (const NamedTensor& named : tensors) {
        names.push_back(named.name);
        if (named.name.ends_with('/' + name) || named.name.ends_with('.' + name)) {
            ending.push_back(&named);
        }
    }
    if (ending.size() > 1) {
        throw Error(fmt::format("the names of {} tensors end in {}", ending.size(), inQuotes(name)),
                    fmt::format("Give a whole name, such as {}.", inQuotes(ending.front()->name)));
    }
    if (ending.empty()) {
        throw Error("it has no tensor named " + inQuotes(name), suggestNearest(name, names));
    }
    return *ending.front();
}

} // namespace loupe
