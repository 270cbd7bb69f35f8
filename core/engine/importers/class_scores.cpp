#include "core/engine/importers/class_scores.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <string_view>

namespace loupe {
namespace {

constexpr auto kRearrangements = std::to_array<std::string_view>(
    {"aten::view", "aten::reshape", "aten::flatten", "aten::squeeze", "aten::unsqueeze", "aten::clone",
     "aten::alias", "aten::to", "aten::log", "aten::exp"});

/// Those that an ensemble, or a model that also runs on the mirrored picture, averages its results with.
constexpr auto kMixings =
    std::to_array<std::string_view>({"aten::add", "aten::mul", "aten::div", "aten::mean", "aten::sum",
                                     "aten::stack", "aten::cat", "aten::select", "aten::slice", "aten::view",
                                     "aten::reshape", "aten::squeeze", "aten::unsqueeze", "aten::to"});

constexpr auto kSquashings =
    std::to_array<std::string_view>({"aten::softmax", "aten::_softmax", "aten::log_softmax",
                                     "aten::_log_softmax", "aten::sigmoid", "aten::log_sigmoid"});

bool isScoreShape(const Shape& shape) {
    return shape.size() < 2 ? true : shape[0] == 1 && elementCount(shape) == shape[1];
}

/// The operators that the values come from, before any mixing.
std::set<std::string> sourcesOf(const Graph& graph, Slot scores) {
    std::set<std::string> sources;
    std::set<Slot> wanted{scores};
    for (const Node& node : graph.nodes | std::views::reverse) {
        const std::string& name = node.op.operator_name().name;
        if (std::ranges::none_of(node.results, [&](Slot slot) { return wanted.contains(slot); })) {
            continue;
        }
        if (std::ranges::count(kMixings, name) > 0) {
            forEachInput(node, [&](Slot slot) { wanted.insert(slot); });
        } else {
            sources.insert(name == "aten::_softmax" ? "aten::softmax" : name);
        }
    }
    return sources;
}

Slot appended(Graph& graph, const std::string& op, std::vector<Argument> arguments, Shape shape) {
    const Slot result =
        graph.nodes.emplace_back(makeNode(graph, op, std::move(arguments), "(top level)")).results.front();
    graph.shapes[result] = std::move(shape);
    return result;
}

} // namespace

std::vector<std::size_t> scoreOutputs(const Graph& graph) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < graph.outputs.size(); ++place) {
        const Node* producer = graph.producerOf(graph.outputs[place].slot);
        if (isScoreShape(graph.shapes.at(graph.outputs[place].slot)) && producer != nullptr &&
            !producer->calls("aten::argmax")) {
            places.push_back(place);
        }
    }
    if (places.empty()) {
        const Node* last = graph.outputs.empty() ? nullptr : graph.producerOf(graph.outputs.front().slot);
        throw Error(
            last == nullptr
                ? "the model's output does not depend on its input, so it is not class scores"
                : fmt::format(
                      "the model's output, from the layer {}, is not class scores: it is {} of shape {}",
                      inQuotes(last->layer), last->op.operator_name().name,
                      formatShape(graph.shapes.at(graph.outputs.front().slot))),
            "Saliency needs one score for each class, as [1, classes]. Wrap the model in a module that "
            "returns them.");
    }
    // Beside the scores a model may return its features, which are more.
    std::ranges::stable_sort(places, {}, [&](std::size_t place) {
        return elementCount(graph.shapes.at(graph.outputs[place].slot));
    });
    return places;
}

void refuseEmbedding(const Graph& graph) {
    constexpr int kStepsToNorm = 5; // through expand, clamp and their like
    const Node* node = graph.producerOf(graph.outputs.front().slot);
    if (node == nullptr || !node->calls("aten::div")) {
        return;
    }
    const Slot* divisor = std::get_if<Slot>(&node->arguments[1]);
    for (int step = 0;
         step < kStepsToNorm && divisor != nullptr && (node = graph.producerOf(*divisor)) != nullptr;
         ++step) {
        if (node->calls("aten::linalg_vector_norm") || node->calls("aten::norm") ||
            node->calls("aten::linalg_norm")) {
            throw Error(
                "the model's output is scaled to unit length, so it is an embedding and not class scores",
                "Add the classifier that follows it, or explain one of its numbers with --task regression.");
        }
        divisor = std::get_if<Slot>(&node->arguments.front());
    }
}

std::string keepLogits(Graph& graph, std::size_t output, bool isRegression) {
    Slot scores = graph.outputs.at(output).slot;
    std::string removed;
    for (const Node* node = graph.producerOf(scores); node != nullptr && removed.empty() && !isRegression;) {
        const std::string& name = node->op.operator_name().name;
        const auto* input = std::get_if<Slot>(&node->arguments.front());
        if (input != nullptr && std::ranges::count(kSquashings, name) > 0) {
            scores = *input;
            removed = name.substr(name.find_first_not_of('_', name.rfind(':') + 1));
        }
        node = input != nullptr && std::ranges::count(kRearrangements, name) > 0 ? graph.producerOf(*input)
                                                                                 : nullptr;
    }
    const Shape shape = graph.shapes.at(scores);
    const std::set<std::string> sources =
        removed.empty() && !isRegression ? sourcesOf(graph, scores) : std::set<std::string>();
    if (sources == std::set<std::string>{"aten::softmax"}) { // the logarithms of probabilities are logits
        scores =
            appended(graph, "aten::log", {appended(graph, "aten::clamp_min", {scores, 1e-30}, shape)}, shape);
        removed = "softmax";
    } else if (sources == std::set<std::string>{"aten::sigmoid"}) {
        throw Error("the model's output is a mean or a multiple of sigmoids, so it has no logits",
                    "Explain its values as they are, with --task regression.");
    }
    if (const Shape flat{1, elementCount(shape)}; shape != flat) {
        scores = appended(graph, "aten::reshape", {scores, flat}, flat);
    }
    graph.outputs = {{kLogits, scores}};
    return removed;
}

} // namespace loupe
