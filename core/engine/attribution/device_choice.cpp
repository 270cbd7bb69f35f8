#include "core/engine/attribution/device_choice.h"

#include "core/engine/attribution/runner.h"
#include "core/engine/graph/multiply_adds.h"
#include "core/saliency/fit/plain_scene.h"
#include "core/saliency/preprocess.h"

namespace loupe {
namespace {

/// Far above rounding, and far below a kernel that is wrong.
constexpr double kMostDeviceError = 0.02;

double multiplyAddsIn(const Graph& graph) {
    double sum = 0;
    for (const Node& node : graph.nodes) {
        sum += static_cast<double>(multiplyAddsOf(node.op.operator_name().name, node.arguments,
                                                  graph.shapes.at(node.results.front()), graph.shapes));
    }
    return sum;
}

FloatArray testInputOf(const VisionModel& model) {
    const std::int64_t channels = model.classifier.channels;
    if ((channels == 1 || channels == 3) && model.facts.recipe.layout.takesPictures) {
        return preprocess(plainScene(), model.facts.recipe).values;
    }
    const Graph& graph = *model.classifier.graph;
    const Shape shape =
        graph.shapes.contains(graph.input()) ? graph.shapes.at(graph.input()) : Shape{1, channels, 224, 224};
    return {shape, std::vector<float>(elementCount(shape), 1)};
}

at::Tensor scoresOnDevice(const VisionModel& model, const FloatArray& input, const Progress& progress) {
    const Runner runner(model, input, Precision::Float32, progress);
    return runner.outputsOf(runner.input()).front().cpu();
}

} // namespace

VisionModel onBetterDevice(VisionModel onCpu, std::optional<std::int64_t> expectedRuns,
                           const std::function<VisionModel()>& loadOnCuda, const Progress& progress) {
    std::string cause = "the GPU gives other scores on a test picture";
    try {
        const FloatArray input = testInputOf(onCpu);
        const double work = multiplyAddsIn(*onCpu.classifier.graphFor(input.shape, progress));
        if (expectedRuns &&
            deviceForWork(Device::Auto, work * static_cast<double>(*expectedRuns)) == Device::Cpu) {
            return onCpu;
        }
        const at::Tensor expected = scoresOnDevice(onCpu, input, progress);
        if (!allFinite(expected)) { // a model that has diverged cannot show that the GPU agrees
            return onCpu;
        }
        VisionModel onCuda = loadOnCuda();
        const at::Tensor scores = scoresOnDevice(onCuda, input, progress);
        if (scores.sizes() == expected.sizes() &&
            scores.sub(expected).norm().le(expected.norm().mul(kMostDeviceError)).item<bool>()) {
            return onCuda;
        }
    } catch (...) {
        cause = "a test on the GPU failed: " + currentError().cause();
    }
    onCpu.facts.warnings.push_back(
        fmt::format("The model runs on the CPU, because {}. --device cuda takes the GPU anyway.", cause));
    return onCpu;
}

} // namespace loupe
