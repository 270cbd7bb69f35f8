#include "core/engine/importers/importers.h"

#include "core/checkpoint/roles.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/grid.h"
#include "core/engine/graph/layers.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/sized_graphs.h"
#include "core/engine/importers/output_choice.h"
#include "core/engine/importers/own_normalisation.h"
#include "core/engine/importers/python_export.h"
#include "core/engine/kernels/reused_buffers.h"
#include "core/saliency/families.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {
namespace {

constexpr std::int64_t kImageNetSide = 224;
constexpr std::int64_t kWidestLastGrid = 20;
/// Beside the weights. A trace frees each value after its last use.
constexpr std::int64_t kMostBytesWhileTracing = 4LL << 30;

/// Weights take up to four times their size in the file, as float32.
std::int64_t memoryAllowedFor(const Checkpoint& checkpoint) {
    std::int64_t bytes = kMostBytesWhileTracing;
    for (const Path& file : checkpoint.files) {
        bytes += 4 * static_cast<std::int64_t>(stampOf(file).size);
    }
    return bytes;
}

void refuseUntrustedOrDamaged(const Checkpoint& checkpoint, const ModelOptions& options,
                              const Progress& progress) {
    if (checkpoint.format == "torchscript" && !options.mayRunScript) {
        throw Error("a TorchScript file is a program, and running it runs its author's code",
                    "Run it only if you trust where it came from.")
            .ofKind(Error::Kind::NeedsTrust);
    }
    for (const auto& member :
         checkpoint.checksums) { // LibTorch reads a script for itself, and does not verify it
        if (const std::string fault = member->verify(progress); !fault.empty()) {
            throw Error(fault, "Download or copy it again.");
        }
    }
}

Program readProgram(const Checkpoint& checkpoint, const ModelOptions& options, at::Device device,
                    const Progress& progress) {
    refuseUntrustedOrDamaged(checkpoint, options, progress);
    if (checkpoint.format == "torchscript") {
        return readScriptProgram(checkpoint, device, progress);
    }
    if (checkpoint.format == "onnx") {
        return readOnnxProgram(checkpoint, device, progress);
    }
    return checkpoint.format == "pt2" ? readExportedProgram(checkpoint, device, progress)
                                      : readPickledProgram(checkpoint, device, progress);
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
    graph = withoutCuttingDetach(withoutDeadNodes(std::move(graph)));
    nameNodesIfUnnamed(graph);
    return withFreeBatch(std::move(graph));
}

/// A network for CIFAR has no stride in its stem, and shrinks its input at most eightfold.
bool barelyShrinks(const Graph& graph) {
    std::vector<std::int64_t> heights;
    for (const Node& node : graph.nodes) {
        const Shape& shape = graph.shapes.at(node.results.front());
        if (contains(node.op.operator_name().name, "conv") && shape.size() == 4 && shape[2] > 1) {
            heights.push_back(shape[2]);
        }
    }
    return !heights.empty() && heights.front() > kImageNetSide / 2 && heights.back() > kWidestLastGrid;
}

void describeInput(const Program& program, const ProgramInput& given, Classifier& classifier) {
    const Shape& input = given.picture;
    const bool statesSize = !program.example.empty() && !program.isExampleGuessed &&
                            std::count(program.example.begin() + 1, program.example.end(), 0) == 0;
    classifier.layout = given.layout;
    classifier.channels = input[1];
    if (!program.takesOtherSizes || given.layout.axes == 2) {
        classifier.fixedSize = {input[2], input[3]};
    }
    classifier.forSmallPictures =
        std::max(input[2], input[3]) <= 32 || (!statesSize && input[2] == kImageNetSide &&
                                               isOneRow(classifier.task) && barelyShrinks(*classifier.graph));
    const std::string size =
        input[2] == input[3] ? std::to_string(input[2]) : fmt::format("{}x{}", input[2], input[3]);
    const char* reason = statesSize ? "the model was exported at this size" : "the model runs at this size";
    if (!given.layout.takesPictures) {
        classifier.usual = {.resize = "none", .crop = "none", .reason = "the model takes a row of numbers"};
    } else if (isYolo(classifier.detector)) {
        const std::string box = statesSize ? fmt::format("{}x{}", input[2], input[3]) : "640x640";
        classifier.usual = {.resize = "fit:" + box, .crop = box, .reason = "YOLO takes a letterbox"};
    } else if (classifier.task == Task::Detection) {
        const bool isFixed = !classifier.fixedSize.empty();
        classifier.usual = {.resize = isFixed ? fmt::format("{}x{}", input[2], input[3]) : "800-1333",
                            .crop = "none",
                            .reason = isFixed ? reason : "DETR's usual size"};
    } else if (!statesSize && resizesItsInput(*classifier.graph)) {
        classifier.usual = {.resize = "none", .crop = "none", .reason = "the model resizes its input itself"};
    } else if (input[2] != kImageNetSide || input[3] != kImageNetSide) {
        classifier.usual = {
            .resize = input[2] == input[3] ? size : "cover:" + size, .crop = size, .reason = reason};
    }
}

/// No file says in which order a model takes its colours, or how they are flattened.
void listLayout(const InputLayout& layout, std::int64_t channels, bool isFromKeras,
                Assumptions& assumptions) {
    if (channels == 3 && (isFromKeras || assumptions.isOverridden("colours"))) {
        assumptions.pick("colours", guessed("rgb", "only Caffe's and OpenCV's habits differ"),
                         {"rgb", "bgr"});
    }
    if (channels > 1 && layout.axes == 2) {
        assumptions.pick("flatten",
                         isFromKeras ? guessed("by-pixel", "as Keras flattens")
                                     : guessed("by-channel", "as PyTorch flattens"),
                         {"by-channel", "by-pixel"});
    }
}

std::int64_t countParameters(const Checkpoint& checkpoint) {
    std::int64_t count = 0;
    for (const NamedTensor& named : checkpoint.tensors) {
        const TensorRole role = roleOf(named);
        if (role == TensorRole::Weight || role == TensorRole::AdapterFactor || role == TensorRole::Codes) {
            count += named.tensor->elementCount();
        }
    }
    return count;
}

std::shared_ptr<const SizedGraphs> graphsOfOtherSizes(Program program, const Classifier& classifier,
                                                      const OutputChoice& choice, const ModelConfig& config,
                                                      std::int64_t allowedBytes) {
    const at::Device device = torchDevice(classifier.device);
    return std::make_shared<SizedGraphs>(
        [=, program = std::move(program), known = classifier.graph, layout = classifier.layout,
         outputs = classifier.outputs](const Shape& input, const Progress& progress) {
            if (input == known->shapes.at(known->input())) {
                return *known;
            }
            const MemoryLimit limit(allowedBytes);
            Graph graph = recordProgram(program, {input, layout}, device, progress).graph;
            if (const KeptOutput kept = keepOutput(graph, choice, config, device); kept.count != outputs) {
                throw Error(
                    fmt::format("at that size the model gives {} scores instead of {}", kept.count, outputs),
                    "Use the size that it was trained at.");
            }
            return readied(std::move(graph));
        });
}

std::shared_ptr<const SizedGraphs> wholeGraphsOf(SizedGraphs::Make record, std::int64_t allowedBytes) {
    return std::make_shared<SizedGraphs>(
        [=, record = std::move(record)](const Shape& input, const Progress& progress) {
            progress.report("Tracing the model");
            const MemoryLimit limit(allowedBytes);
            const at::NoGradGuard noGradients;
            Graph graph = withoutDeadNodes(record(input, progress));
            if (graph.outputs.empty()) {
                throw Error("the model's output does not depend on its input", "Export it again.");
            }
            refuseLargeResults(graph);
            if (graph.layers.empty()) {
                nameNodesIfUnnamed(graph);
            }
            return graph;
        });
}

AnyInputProgram withOneInput(const Program& program, at::Device device) {
    return {program.title, program.example, [program, device](const Shape& input, const Progress& progress) {
                ExampleTensors examples;
                addExample(examples, "input", input, at::kFloat, device);
                Recorder recorder(examples, progress);
                return recorder.finish(program.run(recorder, recorder.input()));
            }};
}

AnyInputProgram readAnyProgram(const Checkpoint& checkpoint, const ModelOptions& options, at::Device device,
                               const Progress& progress) {
    if (!options.module.empty()) {
        Assumptions assumptions(options.overrides);
        const Program exported =
            exportWithPython(checkpoint, readModelConfig(checkpoint, assumptions), options,
                             inputHintsOf(checkpoint, options, {}), assumptions, device, progress);
        assumptions.refuseUnusedOverrides();
        return withOneInput(exported, device);
    }
    refuseUntrustedOrDamaged(checkpoint, options, progress);
    if (checkpoint.format == "onnx") {
        return readAnyOnnxProgram(checkpoint, device, progress);
    }
    if (checkpoint.format == "torchscript") {
        return readAnyScriptProgram(checkpoint, device, progress);
    }
    return checkpoint.format == "pt2"
               ? readAnyExportedProgram(checkpoint, device, progress)
               : withOneInput(readPickledProgram(checkpoint, device, progress), device);
}

} // namespace

WholeGraphs importWhole(const Checkpoint& checkpoint, const ModelOptions& options, at::Device device,
                        const Progress& progress) {
    const MemoryLimit limit(memoryAllowedFor(checkpoint));
    const AnyInputProgram program = readAnyProgram(checkpoint, options, device, progress);
    return {program.title, program.usualInput, wholeGraphsOf(program.record, memoryAllowedFor(checkpoint))};
}

Classifier importClassifier(const Checkpoint& checkpoint, const ModelConfig& config,
                            const ModelOptions& options, Device device, Assumptions& assumptions,
                            const Progress& progress) {
    const at::Device where = torchDevice(device);
    const MemoryLimit limit(memoryAllowedFor(checkpoint));
    InputHints hints = inputHintsOf(checkpoint, options, config.likelySides());
    hints.isBgr = lowerCase(assumptions.overrideOf("colours")) == "bgr";
    if (assumptions.isOverridden("flatten")) {
        hints.isFlatChannelsLast = lowerCase(assumptions.overrideOf("flatten")) == "by-pixel";
    }
    const bool describesItself = options.module.empty() && describesItsLayers(checkpoint);
    Program program =
        describesItself ? readProgram(checkpoint, options, where, progress)
                        : exportWithPython(checkpoint, config, options, hints, assumptions, where, progress);
    const auto checkOutputs = [&](const Recording& recording) {
        Assumptions trial = assumptions;
        chooseOutput(recording, config, trial);
    };
    Recording first = recordAtSomeSize(program, hints, checkOutputs, where, progress);
    const OutputChoice choice = chooseOutput(first, config, assumptions);
    const KeptOutput kept = keepOutput(first.graph, choice, config, where);
    if (choice.shownTask) {
        assumptions.state("task", *choice.shownTask);
    }

    Classifier classifier{{.architecture = program.title,
                           .device = device,
                           .outputs = kept.count,
                           .parameters = countParameters(checkpoint),
                           .isScript = describesItself && checkpoint.format == "torchscript",
                           .finalSquashing = kept.removed,
                           .task = choice.task,
                           .detector = choice.detector},
                          std::make_shared<const Graph>(readied(std::move(first.graph)))};
    classifier.hasLayerForCam = findDefaultLayer(*classifier.graph) != nullptr;
    describeInput(program, first.input, classifier);
    listLayout(classifier.layout, classifier.channels, program.isFromKeras, assumptions);
    classifier.isFromKeras = program.isFromKeras;
    if (program.takesBytes) {
        classifier.ownWhite = 255;
    }
    if (!kept.removed.empty()) {
        classifier.warnings.push_back(
            fmt::format("The model ends in a {}. The logits before it are explained, because its gradient "
                        "vanishes where the model is sure.",
                        kept.removed));
    }
    if (first.wasTraining) {
        classifier.warnings.emplace_back(
            "The model has dropout or a batch norm in training mode. It runs in eval mode here.");
    }
    classifier.whole = wholeGraphsOf(withOneInput(program, where).record, memoryAllowedFor(checkpoint));
    classifier.sized =
        graphsOfOtherSizes(std::move(program), classifier, choice, config, memoryAllowedFor(checkpoint));
    return classifier;
}

} // namespace loupe
