// Times our kernels against LibTorch's on one tuned graph: the whole of it, and then each kind of layer
// alone, where oneDNN also gets packed weights and fuses the ReLU. Usage: benchmark_kernels MODEL...

#include "core/base/process_settings.h"
#include "core/engine/attribution/vision_model.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/passes/convolutions.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/kernels/reused_buffers.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/threshold_backward.h>
#include <fmt/format.h>

#include <chrono>

using namespace loupe;

namespace {

constexpr std::int64_t kBatch = 4;
constexpr int kRounds = 7;

struct Times {
    double ours = 0;
    double theirs = 0;
};

double secondsOf(const std::function<void()>& work) {
    const auto started = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

/// Adds the best of some rounds, in which the two take turns.
void race(Times& sums, const std::function<void()>& ours, const std::function<void()>& theirs) {
    Times best{INFINITY, INFINITY};
    for (int round = 0; round < kRounds; ++round) {
        best = {std::min(best.ours, secondsOf(ours)), std::min(best.theirs, secondsOf(theirs))};
    }
    sums = {sums.ours + best.ours, sums.theirs + best.theirs};
}

at::Tensor callOperator(const char* name, torch::jit::Stack arguments) {
    c10::Dispatcher::singleton().findSchemaOrThrow(name, "").callBoxed(&arguments);
    return arguments.front().toTensor();
}

std::string kindOf(const ConvolutionCall& call) {
    if (call.geometry.taps() == 1) {
        return "1 x 1";
    }
    return call.geometry.size == Cell{3, 3} && call.geometry.stride == Cell{1, 1} &&
                   call.weights.size(1) >= 16
               ? "Winograd"
               : "other convolutions";
}

void raceLayer(const ConvolutionCall& call, Shape shape, std::map<std::string, Times>& times) {
    shape[0] = kBatch;
    const at::Tensor input = at::randn(shape).contiguous(at::MemoryFormat::ChannelsLast);
    const at::Tensor weights = call.weights.contiguous(at::MemoryFormat::ChannelsLast);
    const auto both = [](Cell cell) { return Shape{cell.row, cell.column}; };
    const Shape padding = both(call.geometry.padding);
    const Shape stride = both(call.geometry.stride);
    const Shape dilation = both(call.geometry.dilation);
    const at::Tensor packed =
        callOperator("mkldnn::_reorder_convolution_weight", {weights, padding, stride, dilation, 1, shape});
    const PackedLayer layer(call.weights, call.bias, call.geometry, /*rectifies=*/true);
    at::Tensor output;
    race(
        times[kindOf(call) + ", forward"], [&] { output = layer.forward(input.permute({0, 2, 3, 1}), {}); },
        [&] {
            callOperator("mkldnn::_convolution_pointwise",
                         {input, packed, call.bias, padding, stride, dilation, 1, "relu",
                          c10::List<std::optional<at::Scalar>>(), ""});
        });
    const at::Tensor gradient = at::randn(output.sizes());
    race(
        times[kindOf(call) + ", backward"], [&] { layer.backward(gradient, output, {shape[2], shape[3]}); },
        [&] {
            at::convolution_backward(at::threshold_backward(gradient, output, 0).permute({0, 3, 1, 2}), input,
                                     weights, std::nullopt, stride, padding, dilation,
                                     /*transposed=*/false, {0, 0}, 1, {true, false, false});
        });
}

void raceModel(const Path& path) {
    const VisionModel model = loadVisionModel(path, {.device = Device::Cpu});
    const Graph folded =
        withClassTokenAlone(withFoldedNorms(*model.classifier.graphFor({1, 3, 224, 224}, {})));
    const Graph ours = withChannelsLast(withFusedLayers(folded));
    const Graph theirs = withChannelsLast(folded);
    const at::Tensor input = at::randn({kBatch, 3, 224, 224});
    const auto goBackward = [&](const Graph& graph) {
        interpret(graph, input.detach().requires_grad_()).front().sum().backward();
    };
    const ReusedBuffers buffers;
    std::map<std::string, Times> times;
    race(times["whole graph, forward"], [&] { interpret(ours, input); }, [&] { interpret(theirs, input); });
    race(times["whole graph, both ways"], [&] { goBackward(ours); }, [&] { goBackward(theirs); });
    for (const Node& node : folded.nodes) {
        if (const std::optional<ConvolutionCall> call = convolutionIn(node); call && call->groups == 1) {
            raceLayer(*call, folded.shapes.at(std::get<Slot>(node.arguments.front())), times);
        }
    }
    fmt::print("{}\n", model.classifier.architecture);
    for (const auto& [name, own] : times) {
        fmt::print("  {:30} {:7.1f} ms, LibTorch {:7.1f} ms: {:.2f} x\n", name, 1000 * own.ours,
                   1000 * own.theirs, own.theirs / own.ours);
    }
}

} // namespace

int main(int count, char** words) { // NOLINT(bugprone-exception-escape): a failure should end it
    keepFreedMemory();
    for (const char* path : std::span(words, count).subspan(1)) {
        raceModel(path);
    }
}
