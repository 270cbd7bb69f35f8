#include "core/saliency/model_facts.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace loupe {

void checkOptions(const ModelFacts& model, const SaliencyOptions& options) {
    if (!options.method.empty()) {
        findMethod(options.method);
    }
    const auto refuseUnless = [&](Task task, const char* option) {
        if (model.classifier.task != task) {
            throw Error(fmt::format("{} is for {}, and the model's task is {}", option, nameOf(task),
                                    nameOf(model.classifier.task)),
                        fmt::format("Leave it out, or give --task {}.", nameOf(task)));
        }
    };
    if (options.region) {
        refuseUnless(Task::Segmentation, "--region");
    }
    if (options.box) {
        refuseUnless(Task::Detection, "--box");
    }
    if (!options.target.empty()) {
        findClass(model.labels, options.target);
    }
    if (!options.layer.empty()) {
        findLayer(model.layers, options.layer);
    }
}

std::int64_t backgroundOf(const ModelFacts& model) {
    const auto named = std::ranges::find_if(
        model.labels, [](const std::string& label) { return contains(lowerCase(label), "background"); });
    if (named != model.labels.end()) {
        return named - model.labels.begin();
    }
    return model.labels.front() == "class 0" && !model.classifier.masksMayOverlap ? 0 : Found::kNoClass;
}

Error nothingToCompareWith() {
    return Error("the model gives an embedding, and a map shows why it is like another picture's",
                 "Name that picture with --like IMAGE. If the outputs are class scores, give --task classes.")
        .mendedBy("--like");
}

std::vector<Prediction> likeliest(const ModelFacts& model, const std::vector<double>& probabilities,
                                  std::size_t most) {
    std::vector<std::int64_t> order(model.labels.size()); // a detector's last probability may be of no object
    std::iota(order.begin(), order.end(), 0);
    if (model.classifier.task != Task::Regression) {
        std::ranges::stable_sort(order, std::greater(),
                                 [&](std::int64_t index) { return probabilities[index]; });
    }
    std::vector<Prediction> predictions;
    for (const std::int64_t index : std::span(order).first(std::min(most, order.size()))) {
        predictions.push_back({index, model.labels[index], probabilities[index]});
    }
    return predictions;
}

bool isAboutPictures(const Assumption& assumption) {
    return isOneOf(assumption.name, "resize crop interpolation mean std");
}

} // namespace loupe
