#include "core/engine/importers/class_scores.h"

#include "core/base/error.h"
#include "core/engine/importers/graph_ends.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <string_view>

namespace loupe {
namespace {

/// Those that an ensemble, or a model that also runs on the mirrored picture, averages its results with.
constexpr auto kMixings =
    std::to_array<std::string_view>({"aten::add", "aten::mul", "aten::div", "aten::mean", "aten::sum",
                                     "aten::stack", "aten::cat", "aten::select", "aten::slice", "aten::view",
                                     "aten::reshape", "aten::squeeze", "aten::unsqueeze", "aten::to"});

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

} // namespace

bool mayBeScores(const Graph& graph, Slot value) {
    const Shape& shape = graph.shapes.at(value);
    const Node* producer = graph.producerOf(value);
    const bool isOneRow =
        shape.size() < 2 ||
        (shape[0] == 1 && (elementCount(shape) == shape[1] || elementCount(shape) == shape.back()));
    return isOneRow && elementCount(shape) > 0 && producer != nullptr && !producer->calls("aten::argmax");
}

std::string keepLogits(Graph& graph, Slot output, bool isRegression) {
    auto [scores, removed] = isRegression ? Unsquashed{output} : beforeSquashing(graph, output);
    const Shape shape = graph.shapes.at(scores);
    const std::set<std::string> sources =
        removed.empty() && !isRegression ? sourcesOf(graph, scores) : std::set<std::string>();
    if (sources == std::set<std::string>{"aten::softmax"}) { // the logarithms of probabilities are logits
        scores = appendCall(graph, "aten::log",
                            {appendCall(graph, "aten::clamp_min", {scores, 1e-30}, shape)}, shape);
        removed = "softmax";
    } else if (sources == std::set<std::string>{"aten::sigmoid"}) {
        throw Error("the model's output is a mean or a multiple of sigmoids, so it has no logits",
                    "Explain its values as they are, with --task regression.");
    }
    if (const Shape flat{1, elementCount(shape)}; shape != flat) {
        scores = appendCall(graph, "aten::reshape", {scores, flat}, flat);
    }
    graph.outputs = {{kLogits, scores}};
    return removed;
}

} // namespace loupe
