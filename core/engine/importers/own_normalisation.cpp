#include "core/engine/importers/own_normalisation.h"

#include "core/base/name_filter.h"
#include "core/engine/graph/interpreter.h"

#include <ATen/ops/full.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

namespace loupe {
namespace {

/// The nodes before the first layer that has weights, with that layer's input as their output. Nothing if
/// that is the model's input.
std::optional<Graph> preprocessingOf(const Graph& graph) {
    static const NameFilter kLearnt(
        "^aten::(_?conv(olution|\\dd)|linear|addmm|\\w*(batch|layer|group|instance)_norm\\w*)$");
    const auto first = std::ranges::find_if(
        graph.nodes, [](const Node& node) { return kLearnt.matches(node.op.operator_name().name); });
    if (first == graph.nodes.end()) {
        return std::nullopt;
    }
    Graph before{.inputs = graph.inputs, .nodes = {graph.nodes.begin(), first}, .slotCount = graph.slotCount};
    forEachInput(*first, [&](Slot slot) { before.outputs.push_back({"normalised", slot}); });
    return before.outputs.size() == 1 && before.outputs.front().slot != graph.input() ? std::optional(before)
                                                                                      : std::nullopt;
}

/// What a plain picture of this sample becomes, averaged over the channels and away from any padding.
double responseTo(const Graph& preprocessing, const Shape& input, double sample, at::Device device) {
    const at::Tensor result =
        interpret(preprocessing, at::full(input, sample, at::TensorOptions(device).dtype(at::kFloat)))
            .front();
    const at::Tensor middle =
        result.dim() == 4 ? result.select(3, result.size(3) / 2).select(2, result.size(2) / 2) : result;
    return middle.to(at::kDouble).mean().item<double>();
}

} // namespace

std::optional<double> whiteOfOwnNormalisation(const Graph& graph, std::int64_t channels, at::Device device) {
    const std::optional<Graph> preprocessing = preprocessingOf(graph);
    if (!preprocessing) {
        return std::nullopt;
    }
    const c10::InferenceMode noGradients;
    const Shape input =
        graph.shapes.contains(graph.input()) ? graph.shapes.at(graph.input()) : Shape{1, channels, 32, 32};
    const double black = responseTo(*preprocessing, input, 0, device);
    const double deviation = 1 / (responseTo(*preprocessing, input, 1, device) - black);
    const double mean = -black * deviation;
    if (!std::isfinite(deviation) || deviation <= 0 ||
        deviation > 1000) { // it standardises each picture by itself
        return std::nullopt;
    }
    // GoogLeNet turns one normalisation into another, which has a mean near 0 and a deviation near 2.
    if (mean >= 20 || deviation >= 20) {
        return 255;
    }
    const bool isForUnitRange = deviation <= 1.01 && ((mean >= 0.1 && mean <= 0.9) || deviation < 0.01);
    return isForUnitRange ? std::optional(1.0) : std::nullopt;
}

bool resizesItsInput(const Graph& graph) {
    const std::optional<Graph> preprocessing = preprocessingOf(graph);
    return preprocessing && std::ranges::any_of(preprocessing->nodes, [](const Node& node) {
               return node.op.operator_name().name.find("upsample") != std::string::npos;
           });
}

} // namespace loupe
