#include "core/saliency/labels.h"

#include "core/base/text.h"
#include "core/saliency/classifier_facts.h"
#include "core/saliency/setup/label_file.h"
#include "core/saliency/setup/model_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

/// Of an object from index to name, or from name to index.
bool lacksClassZero(const Json& names) {
    return names.is_object() && std::ranges::none_of(names, [](const Json& index) { return index == 0; }) &&
           (names.front().is_number() || !names.contains("0"));
}

constexpr std::string_view kImageNetNames =
#include "imagenet.txt.inc"
    ;
constexpr std::string_view kCifar10Names =
    "airplane\nautomobile\nbird\ncat\ndeer\ndog\nfrog\nhorse\nship\ntruck";
constexpr std::string_view kCocoNames =
#include "coco.txt.inc"
    ;
constexpr std::string_view kVocNames =
    "background\naeroplane\nbicycle\nbird\nboat\nbottle\nbus\ncar\ncat\nchair\ncow\ndining table\n"
    "dog\nhorse\nmotorbike\nperson\npotted plant\nsheep\nsofa\ntrain\ntv monitor";

Labels linesOf(std::string_view text) {
    const auto lines = split(trimmed(text), "\n");
    return {lines.begin(), lines.end()};
}

struct StatedLabels {
    Labels labels;
    std::string origin;
};

StatedLabels labelsInConfig(const ModelConfig& config, std::int64_t count) {
    if (!config.ultralytics.names.empty()) {
        return {config.ultralytics.names, "Ultralytics' metadata"};
    }
    for (const Json* names : {&member(config.config, "id2label"), &member(config.config, "label_names"),
                              &member(config.timmData(), "label_names"), &member(config.config, "labels")}) {
        if (names->is_structured()) {
            return {labelsFromJson(*names), config.origin};
        }
    }
    const auto isList = [&](const Statement& each) {
        return each.value.is_structured() && std::ssize(each.value) >= std::min<std::int64_t>(count, 2) &&
               std::ranges::all_of(each.value, [&](const Json& item) {
                   return item.is_string() || (item.is_number_integer() && each.value.is_object());
               });
    };
    const auto hasEveryClass = [&](const Statement& each) {
        return isList(each) && std::ssize(each.value) == count;
    };
    auto stated = config.training.find(
        "class_to_idx idx_to_class label2id id2label class_names classes label_names", isList);
    stated = stated ? stated : config.training.find("labels names categories", hasEveryClass);
    if (!stated) {
        return {};
    }
    const std::string origin = "the checkpoint's " + stated->path;
    Labels labels = blaming(origin, [&] { return labelsFromJson(Json{{"labels", stated->value}}); });
    if (std::ssize(labels) < count && lacksClassZero(stated->value)) { // it is left to the background
        labels.insert(labels.begin(), "class 0");
    }
    // A script may train a few of a pretrained head's outputs, and leave the others.
    while (std::ssize(labels) < count && labels.size() > 1) {
        labels.push_back(fmt::format("class {}", labels.size()));
    }
    return {labels, origin};
}

Proposal proposeLabels(const ClassifierFacts& classifier, const StatedLabels& stated) {
    if (std::ssize(stated.labels) == classifier.classCount()) {
        return statedIn(stated.origin, "config");
    }
    if (!stated.labels.empty()) {
        return guessed("numbers", fmt::format("{} has {}", stated.origin,
                                              formatCount(std::ssize(stated.labels), "name")));
    }
    if (classifier.task == Task::Regression) {
        return guessed("numbers", "nothing names the values");
    }
    if (classifier.task == Task::Detection && classifier.outputs == 80) {
        return guessed("coco", "the model has 80 classes, as COCO has");
    }
    if (classifier.task == Task::Segmentation && classifier.outputs == 21) {
        return guessed("voc", "the model has 21 classes, as Pascal VOC has");
    }
    if (classifier.outputs == 1000) {
        return guessed("imagenet", "the model has 1,000 classes, as ImageNet has");
    }
    if (classifier.outputs == 10 && classifier.forSmallPictures && classifier.channels == 3) {
        return guessed("cifar10", "the model has 10 classes and a stem for small pictures");
    }
    return guessed("numbers", "nothing names the classes");
}

} // namespace

Labels chooseLabels(const ClassifierFacts& classifier, const ModelConfig& config, Assumptions& assumptions) {
    if (classifier.task == Task::Embedding) {
        return {"likeness"};
    }
    const std::map<std::string, std::string_view> known{
        {"imagenet", kImageNetNames}, {"cifar10", kCifar10Names}, {"coco", kCocoNames}, {"voc", kVocNames}};
    const StatedLabels stated =
        assumptions.isOverridden("labels") ? StatedLabels() : labelsInConfig(config, classifier.classCount());
    const std::string choice = assumptions.pick("labels", proposeLabels(classifier, stated));
    Labels labels;
    if (choice == "numbers") {
        for (std::int64_t index = 0; index < classifier.classCount(); ++index) {
            labels.push_back(
                fmt::format("{} {}", classifier.task == Task::Regression ? "value" : "class", index));
        }
    } else if (choice == "config") {
        labels = labelsInConfig(config, classifier.classCount()).labels;
    } else if (known.contains(choice)) {
        labels = linesOf(known.at(choice));
    } else {
        labels = readLabelFile(choice, classifier.classCount());
    }
    if (std::ssize(labels) != classifier.classCount()) {
        throw Error(fmt::format("it has {}, but the model has {}", formatCount(std::ssize(labels), "label"),
                                classifier.describeOutputs()),
                    "Give one label for each class, one to a line.", choice);
    }
    return labels;
}

std::string comparableName(std::string_view name) {
    std::string key = lowerCase(trimmed(name));
    std::ranges::replace(key, '_', ' ');
    return key;
}

std::int64_t findClass(const Labels& labels, std::string_view indexOrName) {
    if (const auto index = parseInteger(trimmed(indexOrName))) {
        if (*index < 0 || *index >= std::ssize(labels)) {
            throw Error(fmt::format("the model has no class {}", *index),
                        fmt::format("Its classes run from 0 to {}.", labels.size() - 1));
        }
        return *index;
    }
    const std::string wanted = comparableName(indexOrName);
    std::vector<std::int64_t> exact;
    std::vector<std::int64_t> bySynonym;
    for (std::int64_t index = 0; index < std::ssize(labels); ++index) {
        if (comparableName(labels[index]) == wanted) {
            exact.push_back(index);
        } else if (std::ranges::count(split(labels[index], ","), wanted, comparableName) > 0) {
            bySynonym.push_back(index);
        }
    }
    const auto& found = exact.empty() ? bySynonym : exact;
    if (found.empty()) {
        throw Error(fmt::format("the model has no class named {}", inQuotes(indexOrName)),
                    suggestNearest(indexOrName, labels));
    }
    if (found.size() > 1) {
        throw Error(fmt::format("{} names more than one class", inQuotes(indexOrName)),
                    fmt::format("Give its index instead: {}.", fmt::join(found, " or ")));
    }
    return found.front();
}

} // namespace loupe
