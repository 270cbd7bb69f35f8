#include "core/checkpoint/optimizer/parameter_order.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/adapters/adapter.h"
#include "core/checkpoint/model_type.h"

#include <map>
#include <numeric>
#include <set>

namespace loupe {
namespace {

/// Written by scripts/list_transformers_names.py, which describes it.
constexpr auto kOrderLines = std::to_array<std::string_view>({
#include "parameter-orders.txt.inc"
});

/// Those of the model's type and version, or else those that hold for every version.
std::vector<std::string_view> linesFor(const Path& model) {
    const std::string type = transformersTypeOf(model);
    const Json stated =
        type.empty() ? Json()
                     : member(readJsonFile(folderOfModel(model) / "config.json"), "transformers_version");
    const std::string version = stated.is_string() ? stated.get<std::string>() : "";
    std::vector<std::string_view> ofType;
    std::vector<std::string_view> ofAny;
    for (const std::string_view line : kOrderLines) {
        bool isForAny = false;
        for (const std::string_view listed : split(line.substr(0, line.find(' ')), ",")) {
            const auto parts = split(listed, "/");
            isForAny |= parts.size() == 1;
            if (parts.front() == type &&
                (parts.size() == 1 || !isNaturallyBefore(version, std::string(parts.back())))) {
                ofType.push_back(line);
            }
        }
        if (isForAny) {
            ofAny.push_back(line);
        }
    }
    return ofType.empty() ? ofAny : ofType;
}

using ChildrenOf = std::map<std::string_view, std::vector<std::string_view>>;

ChildrenOf childrenIn(std::string_view line) {
    ChildrenOf children;
    for (const std::string_view entry : split(line.substr(line.find(' ') + 1), " ")) {
        const std::size_t colon = entry.find(':');
        children[entry.substr(0, colon)] = split(entry.substr(colon + 1), ",");
    }
    return children;
}

/// What every module has, and what PEFT adds to one.
std::optional<std::int64_t> rankInAnyModule(std::string_view part) {
    constexpr std::array<std::string_view, 9> kParts{"weight",           "bias",
                                                     "base_layer",       "lora_A",
                                                     "lora_B",           "lora_embedding_A",
                                                     "lora_embedding_B", "lora_magnitude_vector",
                                                     "modules_to_save"};
    const auto* found = std::ranges::find(kParts, part);
    return found == kParts.end() ? std::nullopt : std::optional(found - kParts.end());
}

/// Sorts as the name does in the model. Nothing if the model has no such module.
std::optional<Shape> sortKeyOf(std::string_view name, const ChildrenOf& children, std::string_view root) {
    name.remove_prefix(name.starts_with(kPeftPrefix) ? kPeftPrefix.size() : 0);
    Shape key;
    std::string_view parent = root;
    for (const std::string_view part : split(name, ".")) {
        if (const auto number = parseInteger(part)) {
            key.push_back(*number);
        } else if (const auto rank = rankInAnyModule(part)) {
            key.push_back(*rank);
        } else {
            const auto siblings = children.find(parent);
            if (siblings == children.end() || std::ranges::count(siblings->second, part) == 0) {
                return std::nullopt;
            }
            key.push_back(std::ranges::find(siblings->second, part) - siblings->second.begin());
            parent = part;
        }
    }
    return key;
}

std::optional<std::vector<std::size_t>> orderBy(const std::vector<NamedTensor>& tensors,
                                                const ChildrenOf& children, std::string_view root) {
    std::vector<Shape> keys;
    for (const NamedTensor& named : tensors) {
        auto key = sortKeyOf(named.name, children, root);
        if (!key) {
            return std::nullopt;
        }
        keys.push_back(std::move(*key));
    }
    std::vector<std::size_t> order(tensors.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t place) -> const Shape& { return keys[place]; });
    return order;
}

} // namespace

std::vector<std::vector<std::size_t>> registrationOrders(const std::vector<NamedTensor>& tensors,
                                                         const Path& model) {
    std::set<std::vector<std::size_t>> orders;
    for (const std::string_view line : linesFor(model)) {
        const ChildrenOf children = childrenIn(line);
        auto order = orderBy(tensors, children, "^");
        if (!order && children.contains("^")) { // a model without its head
            order = orderBy(tensors, children, children.at("^").front());
        }
        if (order) {
            orders.insert(std::move(*order));
        }
    }
    return {orders.begin(), orders.end()};
}

} // namespace loupe
