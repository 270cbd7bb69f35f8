#include "core/model/labels.h"

#include "core/base/text.h"
#include "core/model/classifier.h"
#include "core/model/label_file.h"
#include "core/model/model_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::string_view kImageNetNames =
#include "imagenet.txt.inc"
    ;
constexpr std::string_view kCifar10Names =
    "airplane\nautomobile\nbird\ncat\ndeer\ndog\nfrog\nhorse\nship\ntruck";

Labels linesOf(std::string_view text) {
    const auto lines = split(trimmed(text), "\n");
    return {lines.begin(), lines.end()};
}

Labels labelsInConfig(const ModelConfig& config) {
    for (const Json* names : {&member(config.config, "id2label"), &member(config.config, "label_names"),
                              &member(config.timmData(), "label_names"), &member(config.config, "labels")}) {
        if (names->is_structured()) {
            return labelsFromJson(*names);
        }
    }
    return {};
}

Proposal proposeLabels(const Classifier& classifier, const Labels& stated) {
    if (std::ssize(stated) == classifier.classCount()) {
        return statedIn("config.json", "config");
    }
    if (classifier.outputs == 1000) {
        return guessed("imagenet", "the model has 1,000 classes, as ImageNet has");
    }
    if (classifier.outputs == 10 && classifier.forSmallPictures && classifier.channels == 3) {
        return guessed("cifar10", "the model has 10 classes and a stem for small pictures");
    }
    return guessed("numbers", "nothing names the classes");
}

/// "Tabby_cat" and "tabby cat" are one name.
std::string comparable(std::string_view name) {
    std::string key = lowerCase(trimmed(name));
    std::ranges::replace(key, '_', ' ');
    return key;
}

} // namespace

Labels chooseLabels(const Classifier& classifier, const ModelConfig& config, Assumptions& assumptions) {
    const Labels stated = assumptions.isOverridden("labels") ? Labels() : labelsInConfig(config);
    const std::string choice = assumptions.pick("labels", proposeLabels(classifier, stated));
    Labels labels;
    if (choice == "numbers") {
        for (std::int64_t index = 0; index < classifier.classCount(); ++index) {
            labels.push_back(fmt::format("class {}", index));
        }
    } else if (choice == "config") {
        labels = labelsInConfig(config);
    } else if (choice == "imagenet" || choice == "cifar10") {
        labels = linesOf(choice == "imagenet" ? kImageNetNames : kCifar10Names);
    } else {
        labels = readLabelFile(choice, classifier.classCount());
    }
    if (std::ssize(labels) != classifier.classCount()) {
        throw Error(fmt::format("it has {}, but the model has {}", formatCount(std::ssize(labels), "label"),
                                formatCount(classifier.classCount(), "class", "classes")),
                    "Give one label for each class, one to a line.", choice);
    }
    return labels;
}

std::int64_t findClass(const Labels& labels, std::string_view indexOrName) {
    if (const auto index = parseInteger(trimmed(indexOrName))) {
        if (*index < 0 || *index >= std::ssize(labels)) {
            throw Error(fmt::format("the model has no class {}", *index),
                        fmt::format("Its classes run from 0 to {}.", labels.size() - 1));
        }
        return *index;
    }
    const std::string wanted = comparable(indexOrName);
    std::vector<std::int64_t> exact;
    std::vector<std::int64_t> bySynonym;
    for (std::int64_t index = 0; index < std::ssize(labels); ++index) {
        if (comparable(labels[index]) == wanted) {
            exact.push_back(index);
        } else if (std::ranges::count(split(labels[index], ","), wanted, comparable) > 0) {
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
