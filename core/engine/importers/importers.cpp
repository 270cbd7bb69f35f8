#include "core/engine/importers/importers.h"

#include "core/engine/graph/grid.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/sized_graphs.h"
#include "core/engine/importers/class_scores.h"
#include "core/engine/importers/own_normalisation.h"
#include "core/engine/importers/program.h"

#include <ATen/core/grad_mode.h>

#include <array>

namespace loupe {
namespace {

constexpr std::array<std::int64_t, 17> kUsualSides{224, 32,  28,  64,  96,  128, 256, 299, 384,
                                                   48,  112, 150, 160, 192, 240, 320, 512};
constexpr std::int64_t kMostExamplePixels = 2048LL * 2048;
constexpr std::int64_t kWidestLastGrid = 20;

struct Recording {
    Graph graph;
    bool wasTraining = false;
};

Recording recordProgram(const Program& program, const Shape& input, at::Device device,
                        const Progress& progress) {
    if (std::ranges::min(input) < 1 || std::ranges::max(input) > 16384 ||
        input[1] * input[2] * input[3] > 4 * kMostExamplePixels) {
        throw Error(
            fmt::format("its input of shape {} is past the limit of 2048 × 2048 pixels", formatShape(input)),
            "Use a smaller input.");
    }
    progress.report("Tracing the model");
    const at::NoGradGuard noGradients;
    Recorder recorder(input, device, progress);
    const std::vector<c10::IValue> outputs = program.run(recorder);
    return {recorder.finish(outputs), recorder.wasTraining()};
}

/// A script that was not traced does not say what it takes, so the usual sizes are tried, after any that the
/// user has given.
std::vector<Shape> inputsToTry(const Program& program, const Checkpoint& checkpoint,
                               const ModelOptions& options) {
    if (!program.example.empty()) {
        return {program.example};
    }
    const auto kernel = std::ranges::find_if(checkpoint.tensors, [](const NamedTensor& named) {
        return named.tensor->shape.size() == 4 && named.tensor->shape[0] > 1;
    });
    const std::int64_t channels =
        kernel != checkpoint.tensors.end() && kernel->tensor->shape[1] <= 16 ? kernel->tensor->shape[1] : 3;
    std::vector<Shape> inputs;
    if (options.likelyInput.size() == 4) {
        inputs.push_back(options.likelyInput);
    }
    for (const char* name : {"crop", "resize"}) {
        const auto sides = split(
            options.overrides.contains(name) ? std::string_view(options.overrides.at(name)) : "", "xX,");
        if (parseInteger(sides.front()) && parseInteger(sides.back())) {
            inputs.push_back({1, channels, parseInteger(sides.front()).value_or(0),
                              parseInteger(sides.back()).value_or(0)});
        }
    }
    for (const std::int64_t side : kUsualSides) {
        // Grey pictures are likelier to be MNIST's, so 28 and 32 change places.
        const std::int64_t tried = channels == 1 && (side == 32 || side == 28) ? 60 - side : side;
        inputs.push_back({1, channels, tried, tried});
    }
    return inputs;
}

Recording recordAtSomeSize(const Program& program, const std::vector<Shape>& inputs, at::Device device,
                           const Progress& progress) {
    std::optional<Error> first;
    for (const Shape& input : inputs) {
        try {
            Recording recording = recordProgram(program, input, device, progress);
            scoreOutputs(recording.graph);
            return recording;
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::Unsupported || inputs.size() == 1) {
                throw;
            }
            first = first.value_or(
                Error(fmt::format("at {} × {} pixels, {}", input[3], input[2], error.cause()),
                      "No usual size works. If that is the cause, assume its own with --crop HxW. " +
                          error.advice())
                    .mendedBy("--assume"));
        }
    }
    throw Error(first.value());
}

/// A file that was saved frozen has lost its modules.
void nameNodesIfUnnamed(Graph& graph) {
    if (std::ranges::any_of(graph.layers,
                            [&](const Layer& layer) { return gridOf(graph, layer.output).has_value(); })) {
        return;
    }
    graph.layers.clear();
    std::map<std::string, int> counts;
    for (Node& node : graph.nodes) {
        const std::string& op = node.op.operator_name().name;
        const std::string kind = op.substr(op.find_first_not_of('_', op.rfind(':') + 1));
        node.layer = fmt::format("{}_{}", kind, ++counts[kind]);
        graph.layers.push_back({node.layer, node.results.front()});
    }
}

Graph readied(Graph graph) {
    graph = withoutDeadNodes(std::move(graph));
    nameNodesIfUnnamed(graph);
    return withFreeBatch(std::move(graph));
}

/// A network for CIFAR shrinks its input at most eightfold.
bool barelyShrinks(const Graph& graph) {
    const auto last = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(), [&](const Node& node) {
        const Shape& shape = graph.shapes.at(node.results.front());
        return contains(node.op.operator_name().name, "conv") && shape.size() == 4 && shape[2] > 1;
    });
    return last != graph.nodes.rend() && graph.shapes.at(last->results.front())[2] > kWidestLastGrid;
}

void describeInput(const Program& program, Classifier& classifier) {
    const Shape& input = classifier.graph->shapes.at(classifier.graph->input());
    classifier.channels = input[1];
    classifier.fixedSize = program.takesOtherSizes ? Shape() : Shape{input[2], input[3]};
    classifier.forSmallPictures =
        std::max(input[2], input[3]) <= 32 ||
        (program.example.empty() && input[2] == kUsualSides[0] && barelyShrinks(*classifier.graph));
    if (program.example.empty() && resizesItsInput(*classifier.graph)) {
        classifier.usual = {.resize = "none", .crop = "none", .reason = "the model resizes its input itself"};
    } else if (input[2] != kUsualSides[0] || input[3] != kUsualSides[0]) {
        const std::string size =
            input[2] == input[3] ? std::to_string(input[2]) : fmt::format("{}x{}", input[2], input[3]);
        classifier.usual = {.resize = input[2] == input[3] ? size : "cover:" + size,
                            .crop = size,
                            .reason = program.example.empty() ? "the model runs at this size"
                                                              : "the model was exported at this size"};
    }
}

std::size_t chooseOutput(const Graph& graph, Assumptions& assumptions) {
    const std::vector<std::size_t> places = scoreOutputs(graph);
    if (places.size() == 1) {
        return places.front();
    }
    std::vector<std::string> choices(places.size());
    std::ranges::transform(places, choices.begin(), [](std::size_t place) { return std::to_string(place); });
    return std::stoul(assumptions.pick(
        "output", guessed(choices.front(), "of the model's outputs, it has the fewest values"), choices));
}

} // namespace

Classifier importClassifier(const Checkpoint& checkpoint, const ModelOptions& options, Device device,
                            Assumptions& assumptions, const Progress& progress) {
    const bool isScript = checkpoint.format == "torchscript";
    if (isScript && !options.mayRunScript) {
        throw Error("a TorchScript file is a program, and running it runs its author's code",
                    "Run it only if you trust where it came from.")
            .ofKind(Error::Kind::NeedsTrust);
    }
    for (const auto& member :
         checkpoint.checksums) { // LibTorch reads the archive for itself, and does not verify it
        if (const std::string fault = member->verify(progress); !fault.empty()) {
            throw Error(fault, "Download or copy it again.");
        }
    }
    const at::Device where = device == Device::Cuda ? at::kCUDA : at::kCPU;
    const Program program = isScript ? readScriptProgram(checkpoint, where, progress)
                                     : readExportedProgram(checkpoint, where, progress);
    Recording first = recordAtSomeSize(program, inputsToTry(program, checkpoint, options), where, progress);
    const std::size_t output = chooseOutput(first.graph, assumptions);
    const bool isRegression = lowerCase(assumptions.overrideOf("task")) == "regression";
    const std::string removed = keepLogits(first.graph, output, isRegression);
    if (!assumptions.isOverridden("task")) {
        refuseEmbedding(first.graph);
    }

    Classifier classifier{{.architecture = program.title},
                          std::make_shared<const Graph>(readied(std::move(first.graph)))};
    classifier.outputs = classifier.graph->shapes.at(classifier.graph->outputs.front().slot)[1];
    classifier.isScript = isScript;
    classifier.finalSquashing = removed;
    for (const NamedTensor& named : checkpoint.tensors) {
        classifier.parameters +=
            contains(named.name, "running_") || named.name.ends_with("num_batches_tracked")
                ? 0
                : named.tensor->elementCount();
    }
    describeInput(program, classifier);
    if (!removed.empty()) {
        classifier.warnings.push_back(
            fmt::format("The model ends in a {}. The logits before it are explained, because its gradient "
                        "vanishes where the model is sure.",
                        removed));
    }
    if (first.wasTraining) {
        classifier.warnings.emplace_back("The model was saved in training mode. It runs in eval mode here.");
    }
    classifier.sized =
        std::make_shared<SizedGraphs>([=, known = classifier.graph, outputs = classifier.outputs](
                                          const Shape& input, const Progress& tracing) {
            if (input == known->shapes.at(known->input())) {
                return *known;
            }
            Graph graph = recordProgram(program, input, where, tracing).graph;
            keepLogits(graph, output, isRegression);
            if (const Shape& scores = graph.shapes.at(graph.outputs.front().slot); scores[1] != outputs) {
                throw Error(
                    fmt::format("at that size the model gives {} scores instead of {}", scores[1], outputs),
                    "Use the size that it was trained at.");
            }
            return readied(std::move(graph));
        });
    return classifier;
}

} // namespace loupe
