#include "core/engine/importers/output_choice.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/engine/importers/class_scores.h"
#include "core/engine/importers/dense_outputs.h"
#include "core/engine/importers/detector_outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

using Places = std::vector<std::size_t>;

constexpr std::int64_t kMostClasses = 2'000'000;

/// All, unless the user has chosen one by its name or its index.
Places allowedOutputs(const Graph& graph, const Assumptions& assumptions) {
    const std::string chosen = assumptions.overrideOf("output");
    Places byIndex;
    std::vector<std::string> names;
    for (std::size_t place = 0; place < graph.outputs.size(); ++place) {
        const NamedSlot& output = graph.outputs[place];
        if (output.name == chosen) {
            return {place};
        }
        if (chosen.empty() || chosen == std::to_string(place)) {
            byIndex.push_back(place);
        }
        names.push_back(
            fmt::format("{} {}", printable(output.name), formatShape(graph.shapes.at(output.slot))));
    }
    if (byIndex.empty()) {
        throw Error("the model has no output " + inQuotes(chosen),
                    fmt::format("It has {}.", fmt::join(names, ", ")))
            .mendedBy("--assume");
    }
    return byIndex;
}

/// Whether a layer with weights reads the value, as a head reads features.
bool feedsHead(const Graph& graph, Slot value) {
    static const NameFilter kLearnt("^aten::(_?conv(olution|\\dd)|linear|addmm|matmul|mm)$");
    std::set<Slot> reached{value};
    for (const Node& node : graph.nodes) {
        if (!readsAny(node, reached)) {
            continue;
        }
        if (kLearnt.matches(node.op.operator_name().name)) {
            return true;
        }
        reached.insert(node.results.begin(), node.results.end());
    }
    return false;
}

/// Less is likelier. Beside its scores a model may return features, a box or a value.
auto rankAsScores(const Graph& graph, const NamedSlot& output) {
    static const NameFilter kOfScores("(?i)logit|class|cls|label|prob");
    static const NameFilter kOfOthers("(?i)box|coord|keypoint|landmark|aux");
    const std::int64_t width = elementCount(graph.shapes.at(output.slot));
    const bool isAsWideAsFeatures = width >= 64 && width % 32 == 0;
    return std::tuple(output.name != kLogits, kOfOthers.matches(output.name), !kOfScores.matches(output.name),
                      feedsHead(graph, output.slot), width == 1, isAsWideAsFeatures ? width : 0);
}

/// Those that can be read for the task, the likeliest first.
Places outputsFor(Task task, const Graph& graph, Places places) {
    const auto isFeatures = [&](std::size_t place) {
        return !whyEmbedding(graph, graph.outputs[place]).empty();
    };
    std::erase_if(places, [&](std::size_t place) {
        const Slot value = graph.outputs[place].slot;
        if (task == Task::Embedding) {
            return graph.shapes.at(value).size() > 1 && graph.shapes.at(value).front() != 1;
        }
        return task == Task::Segmentation ? !mayBeSegments(graph, value) : !mayBeScores(graph, value);
    });
    const auto sortBy = [&](const auto& rankOf) {
        std::ranges::stable_sort(places, {}, [&](std::size_t place) { return rankOf(graph.outputs[place]); });
    };
    if (task == Task::Segmentation) {
        sortBy([](const NamedSlot& output) { return output.name != kLogits; });
    } else if (task == Task::Embedding) { // a pooled row before the tokens that it comes from
        sortBy([&](const NamedSlot& output) { return elementCount(graph.shapes.at(output.slot)); });
    } else if (task == Task::Regression) {
        sortBy([&](const NamedSlot& output) { return feedsHead(graph, output.slot); });
    } else {
        sortBy([&](const NamedSlot& output) { return rankAsScores(graph, output); });
    }
    std::ranges::stable_partition(
        places, [&](std::size_t place) { return isFeatures(place) == (task == Task::Embedding); });
    return places;
}

Error unsuitedOutput(const Graph& graph, std::size_t place, Task task) {
    const Slot value = graph.outputs[place].slot;
    const Node* last = graph.producerOf(value);
    return Error(
        fmt::format("the model's output{} is not {}: it is {} of shape {}",
                    last == nullptr ? "" : fmt::format(", from the layer {},", inQuotes(last->layer)),
                    task == Task::Segmentation ? "scores for each pixel" : "class scores",
                    last == nullptr ? "its input" : last->op.operator_name().name,
                    formatShape(graph.shapes.at(value))),
        "Saliency needs one score for each class, as [1, classes], or a segmenter's or a detector's "
        "outputs. For features, give --task embedding.");
}

/// None for class scores and for what suits no task.
std::optional<Proposal> taskShownBy(const Recording& recording, const Places& allowed,
                                    const ModelConfig& config) {
    const Graph& graph = recording.graph;
    if (allowed.size() == graph.outputs.size() && proposeDetector(recording, config)) {
        return guessed(nameOf(Task::Detection), "the model gives boxes with scores");
    }
    const Places scores = outputsFor(Task::Classes, graph, allowed);
    if (!scores.empty() && whyEmbedding(graph, graph.outputs[scores.front()]).empty()) {
        return std::nullopt;
    }
    const Places segments = outputsFor(Task::Segmentation, graph, allowed);
    if (!segments.empty() && whyEmbedding(graph, graph.outputs[segments.front()]).empty()) {
        return guessed(nameOf(Task::Segmentation), "the model gives scores for each pixel");
    }
    const Places features = outputsFor(Task::Embedding, graph, allowed);
    const std::string why = features.empty() ? "" : whyEmbedding(graph, graph.outputs[features.front()]);
    return why.empty() ? std::nullopt : std::optional(guessed(nameOf(Task::Embedding), why));
}

Detector pickDetector(const Recording& recording, const ModelConfig& config, Assumptions& assumptions) {
    const std::optional<Proposal> shown = proposeDetector(recording, config);
    const std::vector<std::string> names(kDetectorNames.begin() + 1, kDetectorNames.end());
    if (!shown && !assumptions.isOverridden("detector")) {
        throw Error(
            fmt::format("the model's output of shape {} is neither YOLO's nor DETR's",
                        formatShape(recording.outputs.front().sizes().vec())),
            fmt::format("If it is laid out like one, assume detector= one of {}.", fmt::join(names, ", ")));
    }
    const std::string name = assumptions.pick("detector", shown.value_or(Proposal()), names);
    return static_cast<Detector>(std::ranges::find(kDetectorNames, name) - kDetectorNames.begin());
}

} // namespace

OutputChoice chooseOutput(const Recording& recording, const ModelConfig& config, Assumptions& assumptions) {
    const Graph& graph = recording.graph;
    if (graph.outputs.empty()) {
        throw Error("the model's output does not depend on its input, so it is not class scores",
                    "Wrap the model in a module that returns one score for each class.");
    }
    const Places allowed = allowedOutputs(graph, assumptions);
    OutputChoice choice{.shownTask = taskShownBy(recording, allowed, config)};
    const std::string shown = choice.shownTask ? choice.shownTask->value : "";
    choice.task = findTask(assumptions.isOverridden("task") ? assumptions.overrideOf("task") : shown)
                      .value_or(findTask(shown).value_or(Task::Classes));
    if (choice.task == Task::MultiLabel && shown == nameOf(Task::Segmentation)) {
        throw Error("the model gives scores for each pixel, so its task is segmentation",
                    "For a sigmoid of each class at each pixel, assume pixel-classes=several.")
            .mendedBy("--assume");
    }
    if (choice.task == Task::Detection) {
        choice.detector = pickDetector(recording, config, assumptions);
        return choice;
    }
    const Places suited = outputsFor(choice.task, graph, allowed);
    if (suited.empty()) {
        throw unsuitedOutput(graph, allowed.front(), choice.task);
    }
    choice.place = suited.front();
    if (graph.outputs.size() > 1 || assumptions.isOverridden("output")) {
        std::vector<std::string> names;
        std::ranges::transform(graph.outputs, std::back_inserter(names), &NamedSlot::name);
        if (const std::string chosen = assumptions.overrideOf("output");
            !chosen.empty() && chosen != names[choice.place]) {
            names[choice.place] = chosen; // its index
        }
        assumptions.pick(
            "output", guessed(names[choice.place], "of the model's outputs, it suits the task best"), names);
    }
    return choice;
}

KeptOutput keepOutput(Graph& graph, const OutputChoice& choice, const ModelConfig& config,
                      at::Device device) {
    if (choice.task == Task::Detection) {
        return {keepDetections(graph, choice.detector, config, device)};
    }
    if (outputsFor(choice.task, graph, {choice.place}).empty()) { // at another size
        throw unsuitedOutput(graph, choice.place, choice.task);
    }
    const Slot output = graph.outputs.at(choice.place).slot;
    KeptOutput kept;
    if (choice.task == Task::Embedding) {
        keepEmbedding(graph, output);
    } else if (choice.task == Task::Segmentation) {
        kept.removed = keepSegmentLogits(graph, output);
    } else {
        kept.removed = keepLogits(graph, output, choice.task == Task::Regression);
    }
    kept.count = graph.shapes.at(graph.outputs.front().slot)[1];
    if (kept.count > kMostClasses && choice.task != Task::Embedding) {
        throw Error(fmt::format("the model gives {}, which is past the limit of {}",
                                formatCount(kept.count, "score"), formatCount(kMostClasses)),
                    "Choose another output with --model-output. For features, give --task embedding.")
            .ofKind(Error::Kind::Unsupported);
    }
    return kept;
}

} // namespace loupe
