#include "core/engine/architectures/vision/classifier.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/engine/architectures/vision/recognition.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/sized_graphs.h"
#include "core/engine/importers/importers.h"
#include "core/engine/importers/own_normalisation.h"
#include "core/saliency/families.h"
#include "core/saliency/python/python_model.h"
#include "core/saliency/python/python_search.h"
#include "core/saliency/setup/model_config.h"

#include <algorithm>
#include <map>

namespace loupe {

namespace {

/// Empty for a word that names no task of ours.
std::string taskNamed(const Json& word) {
    const std::map<std::string, Task> tasks{{"single_label_classification", Task::Classes},
                                            {"multiclass", Task::Classes},
                                            {"multi_label_classification", Task::MultiLabel},
                                            {"multilabel", Task::MultiLabel},
                                            {"multi_label", Task::MultiLabel},
                                            {"multi-label", Task::MultiLabel},
                                            {"regression", Task::Regression}};
    const auto found = tasks.find(lowerCase(plainText(word)));
    return found == tasks.end() ? "" : nameOf(found->second);
}

/// Nothing unless all the losses are known and agree: distilling has two.
std::optional<Proposal> taskOfLoss(const TrainingSettings& training, std::int64_t outputs) {
    static const NameFilter kBinary("(^|\\.)(bce|binary_?cross_?entropy|multi_?label)");
    static const NameFilter kDistance("(^|\\.)(r?mse|mae|(smooth_?)?l1|l2|huber)(_?loss)?$");
    const std::vector<Statement> losses = training.losses();
    const auto areAll = [&](const NameFilter& kind) {
        return !losses.empty() && std::ranges::all_of(losses, [&](const Statement& each) {
            return kind.matches(plainText(each.value));
        });
    };
    if (areAll(kBinary)) {
        return losses.front().as(outputs > 1 ? "multi-label" : "classes");
    }
    // A student learns its teacher's logits by such a loss too.
    constexpr std::int64_t kFewestOutputsOfStudent = 1000;
    const bool mayBeStudent =
        outputs >= kFewestOutputsOfStudent ||
        training.find("distill distillation teacher teacher_model kd", [](const Statement& each) {
            return !each.value.empty() && each.value != false && each.value != "none";
        });
    return areAll(kDistance) && !mayBeStudent ? std::optional(losses.front().as("regression")) : std::nullopt;
}

Proposal proposeTask(const Classifier& classifier, const ModelConfig& config) {
    if (const Json& type = member(config.config, "problem_type"); !type.is_null()) {
        return statedIn("problem_type in " + config.origin,
                        taskNamed(type).empty() ? plainText(type) : taskNamed(type));
    }
    if (const auto stated = config.training.find("problem_type task task_type", [](const Statement& each) {
            return !taskNamed(each.value).empty();
        })) {
        return stated->as(taskNamed(stated->value));
    }
    if (const auto stated = config.training.find("multilabel multi_label",
                                                 [](const Statement& each) { return each.value == true; })) {
        return stated->as("multi-label");
    }
    if (!classifier.finalSquashing.empty()) {
        const bool isEachAlone = classifier.finalSquashing.ends_with("sigmoid") && classifier.outputs > 1;
        return {isEachAlone ? "multi-label" : "classes", Source::Config,
                "the model ends in a " + classifier.finalSquashing};
    }
    if (const auto byLoss = taskOfLoss(config.training, classifier.outputs)) {
        return *byLoss;
    }
    if (config.library == ModelConfig::Library::Transformers && classifier.outputs == 1) {
        return {"regression", Source::Config, "transformers trains a single label as a value"};
    }
    return guessed("classes",
                   classifier.outputs == 1
                       ? "the one output is read as a logit between two classes, and not as a value"
                       : "one class is true, so the scores go through a softmax");
}

/// Where the weights and their config are of no family that is built here, their library may build them.
Classifier recogniseOrExport(const Checkpoint& checkpoint, const ModelConfig& config,
                             const ModelOptions& options, Device device, Assumptions& assumptions,
                             const Progress& progress) {
    const Assumptions before = assumptions;
    try {
        return recogniseClassifier(checkpoint, config, device, assumptions, progress);
    } catch (const Error& error) {
        const std::string library = libraryThatBuilds(checkpoint, config);
        if (error.kind() != Error::Kind::UnknownArchitecture || library.empty()) {
            throw;
        }
        if (!options.mayRunPython) {
            throw error.mendedBy("--python").ofKind(Error::Kind::NeedsPython);
        }
        if (options.python.empty() && findPythons({library}).empty()) {
            throw;
        }
    }
    assumptions = before;
    return importClassifier(checkpoint, config, options, device, assumptions, progress);
}

void pickTask(Classifier& classifier, const ModelConfig& config, Assumptions& assumptions) {
    const Task task = findTask(assumptions.pick("task", proposeTask(classifier, config),
                                                {kTaskNames.begin(), kTaskNames.end()}))
                          .value();
    if (!isOneRow(task) && task != classifier.task) {
        throw assumptions.invalid("task", "The model gives one row of scores for a picture.");
    }
    if (givesValues(task) && !classifier.finalSquashing.empty()) {
        throw Error(fmt::format("the model ends in a {}, so the scores before it are not its values",
                                classifier.finalSquashing),
                    fmt::format("Export it with torch.export, and give --task {}.", nameOf(task)));
    }
    classifier.task = task;
    if (task == Task::Segmentation && classifier.outputs > 1) {
        const Proposal proposal =
            classifier.finalSquashing.empty()
                ? guessed("one", "the scores of a pixel go through a softmax")
                : Proposal{classifier.finalSquashing.ends_with("sigmoid") ? "several" : "one", Source::Config,
                           "the model ends in a " + classifier.finalSquashing};
        classifier.masksMayOverlap =
            assumptions.pick("pixel-classes", proposal, {"one", "several"}) == "several";
    }
}

} // namespace

std::shared_ptr<const Graph> Classifier::graphFor(const Shape& input, const Progress& progress) const {
    const std::string given = fmt::format("the input is {} × {} pixels", input[3], input[2]);
    if (!fixedSize.empty() && fixedSize != Shape{input[2], input[3]}) {
        throw Error(fmt::format("{}, but the model takes {} × {}", given, fixedSize[1], fixedSize[0]),
                    "Change the resize and the crop, or the array, to that size.");
    }
    try {
        return sized->at(input, progress);
    } catch (const Error& error) {
        throw error.reworded(fmt::format("{}, and {}", given, error.cause()), error.advice());
    }
}

Classifier buildClassifier(const Checkpoint& checkpoint, const ModelConfig& config,
                           const ModelOptions& options, Assumptions& assumptions, const Progress& progress) {
    const Device device = resolveDevice(options.device);
    Classifier classifier =
        !options.module.empty() || describesItsLayers(checkpoint)
            ? importClassifier(checkpoint, config, options, device, assumptions, progress)
            : recogniseOrExport(checkpoint, config, options, device, assumptions, progress);
    classifier.device = device;
    if (!classifier.ownWhite) {
        classifier.ownWhite =
            whiteOfOwnNormalisation(*classifier.graph, classifier.channels, torchDevice(device));
    }
    pickTask(classifier, config, assumptions);
    return classifier;
}

} // namespace loupe
