#include "core/engine/importers/graph_ends.h"

#include "core/base/error.h"
#include "core/base/name_filter.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

namespace loupe {
namespace {

constexpr auto kRearrangements = std::to_array<std::string_view>(
    {"aten::view", "aten::reshape", "aten::flatten", "aten::squeeze", "aten::unsqueeze", "aten::clone",
     "aten::alias", "aten::to", "aten::log", "aten::exp"});

constexpr auto kSquashings =
    std::to_array<std::string_view>({"aten::softmax", "aten::_softmax", "aten::log_softmax",
                                     "aten::_log_softmax", "aten::sigmoid", "aten::log_sigmoid"});

/// What a value is made of, before the operators that only move or mix numbers.
struct Ingredients {
    std::set<std::string> sources;
    bool mayBeScaled = false; ///< otherwise each number is a mean of the sources' numbers

    bool areAll(const char* op) const { return sources == std::set<std::string>{op}; }
};

Ingredients ingredientsOf(const Graph& graph, Slot value) {
    static const NameFilter kMoves(
        R"(::(view|reshape|flatten|unflatten|squeeze|unsqueeze|permute|transpose|flip|select|slice|index_select|stack|cat|to|_to_copy|clone|contiguous|alias|upsample_\w+)$)");
    // An ensemble, or a model that also runs on the mirrored picture, averages its results with these.
    static const NameFilter kMixes("::(add|mul|div|mean|sum)$");
    Ingredients ingredients;
    std::set<Slot> wanted{value};
    for (const Node& node : graph.nodes | std::views::reverse) {
        const std::string& name = node.op.operator_name().name;
        if (std::ranges::none_of(node.results, [&](Slot slot) { return wanted.contains(slot); })) {
            continue;
        }
        if (kMoves.matches(name) || kMixes.matches(name)) {
            ingredients.mayBeScaled |= kMixes.matches(name);
            forEachInput(node, [&](Slot slot) { wanted.insert(slot); });
        } else {
            ingredients.sources.insert(name == "aten::_softmax" ? "aten::softmax" : name);
        }
    }
    return ingredients;
}

} // namespace

Slot appendCall(Graph& graph, const std::string& op, std::vector<Argument> arguments, Shape shape) {
    const Slot result =
        graph.nodes.emplace_back(makeNode(graph, op, std::move(arguments), kTopLevel)).results.front();
    graph.shapes[result] = std::move(shape);
    return result;
}

Unsquashed beforeSquashing(const Graph& graph, Slot value) {
    for (const Node* node = graph.producerOf(value); node != nullptr;) {
        const std::string& name = node->op.operator_name().name;
        const auto* input = std::get_if<Slot>(&node->arguments.front());
        if (input != nullptr && std::ranges::count(kSquashings, name) > 0) {
            return {*input, name.substr(name.find_first_not_of('_', name.rfind(':') + 1))};
        }
        node = input != nullptr && std::ranges::count(kRearrangements, name) > 0 ? graph.producerOf(*input)
                                                                                 : nullptr;
    }
    return {value, ""};
}

Unsquashed logitsBehind(Graph& graph, Slot value) {
    if (Unsquashed direct = beforeSquashing(graph, value); !direct.removed.empty()) {
        return direct;
    }
    const Ingredients ingredients = ingredientsOf(graph, value);
    const Shape shape = graph.shapes.at(value);
    if (ingredients.areAll("aten::softmax")) { // the logarithms of probabilities are logits
        const Slot positive = appendCall(graph, "aten::clamp_min", {value, 1e-30}, shape);
        return {appendCall(graph, "aten::log", {positive}, shape), "softmax"};
    }
    if (!ingredients.areAll("aten::sigmoid")) {
        return {value, ""};
    }
    if (ingredients.mayBeScaled) {
        throw Error("the model's output is a mean or a multiple of sigmoids, so it has no logits",
                    "Export the model without its sigmoid, or explain a row of values as it is, with --task "
                    "regression.");
    }
    return {appendCall(graph, "aten::logit", {value, 1e-7}, shape), "sigmoid"};
}

} // namespace loupe
