#include "core/engine/attribution/misfit.h"

#include "core/engine/graph/device.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/tensors.h"

#include <cmath>

namespace loupe {
namespace {

/// Fewer values of a channel tell too little of its variance.
constexpr std::int64_t kFewestSamples = 16;
constexpr double kTinyVariance = 1e-12;
constexpr double kWorstMisfit = 1e9;

/// A norm that has never seen data still has a variance of 1 throughout.
bool isTrainedNorm(const Node& node) {
    return isInferenceNorm(node) && std::holds_alternative<Slot>(node.arguments.front()) &&
           constantNamed(node, "running_var")->toTensor().ne(1).any().item<bool>();
}

bool hasEnoughSamples(c10::IntArrayRef shape) {
    return c10::multiply_integers(shape) >= kFewestSamples * shape[1];
}

double boundedMisfit(double misfit) {
    return std::isfinite(misfit) ? std::min(misfit, kWorstMisfit) : kWorstMisfit;
}

/// The KL divergence between all the normalised values and the standard normal distribution.
double pooledMisfitOfNorm(const Node& norm, const at::Tensor& value) {
    const at::Tensor deviation = constantNamed(norm, "running_var")->toTensor().add(kTinyVariance).sqrt();
    const at::Tensor normalised =
        value[0].flatten(1).t().sub(constantNamed(norm, "running_mean")->toTensor()).div(deviation);
    const auto meanSquare = normalised.square().mean().item<double>();
    const double variance = meanSquare - std::pow(normalised.mean().item<double>(), 2) + kTinyVariance;
    return boundedMisfit((meanSquare - std::log(variance) - 1) / 2);
}

/// The median over the channels of the KL divergence between the seen and the stored normal distribution.
double misfitOfNorm(const Node& norm, const at::Tensor& value) {
    const at::Tensor byChannel = value[0].flatten(1);
    const at::Tensor mean = byChannel.mean(1);
    const at::Tensor meanSquare = byChannel.norm(2, 1).square().div(byChannel.size(1));
    const at::Tensor stored = constantNamed(norm, "running_var")->toTensor().add(kTinyVariance);
    const at::Tensor ratio = meanSquare.sub(mean.square()).clamp_min(0).add(kTinyVariance).div(stored);
    const at::Tensor shift = mean.sub(constantNamed(norm, "running_mean")->toTensor()).square().div(stored);
    return boundedMisfit(shift.add(ratio).sub(ratio.log()).sub(1).div(2).median().item<double>());
}

void replaceRelus(Graph& graph, const std::string& activation) {
    for (Node& node : graph.nodes) {
        if (node.calls("aten::relu")) {
            const std::vector<Slot> results = node.results;
            node = makeNode(graph, "aten::" + activation, {node.arguments.front()}, node.layer);
            node.results = results;
        }
    }
}

} // namespace

bool hasBatchNorms(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, isTrainedNorm);
}

std::optional<double> measureMisfit(const VisionModel& model, const FloatArray& input,
                                    const MisfitTrial& trial, const Progress& progress) {
    Graph graph = *model.classifier.graphFor(input.shape, progress);
    if (!trial.activation.empty()) {
        replaceRelus(graph, trial.activation);
    }
    std::map<Slot, Node> norms; // by what they are given
    std::size_t needed = 0;
    for (std::size_t place = 0; place < graph.nodes.size() && std::ssize(norms) < trial.mostNorms; ++place) {
        if (const Node& node = graph.nodes[place]; isTrainedNorm(node)) {
            const Slot given = std::get<Slot>(node.arguments.front());
            const Shape& shape = graph.shapes.at(given);
            if (shape.size() > 2 && (trial.poolsSmallMaps || hasEnoughSamples(shape))) {
                norms.emplace(given, node);
                needed = place;
            }
        }
    }
    graph.nodes.erase(graph.nodes.begin() + static_cast<std::ptrdiff_t>(needed), graph.nodes.end());
    graph.outputs.clear();
    double sum = 0;
    int count = 0;
    interpret(graph, toTensor(input).to(torchDevice(model.classifier.device)), progress,
              [&](const Node&, Slot slot, const at::Tensor& value) {
                  if (norms.contains(slot)) {
                      sum += hasEnoughSamples(value.sizes()) ? misfitOfNorm(norms.at(slot), value)
                                                             : pooledMisfitOfNorm(norms.at(slot), value);
                      ++count;
                  }
              });
    return count == 0 ? std::nullopt : std::optional(sum / count);
}

} // namespace loupe
