#include "core/saliency/model_facts.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace loupe {

void checkOptions(const ModelFacts& model, const SaliencyOptions& options) {
    findMethod(options.method);
    if (!options.target.empty()) {
        findClass(model.labels, options.target);
    }
    if (!options.layer.empty()) {
        findLayer(model.outline.layers, options.layer);
    }
}

std::vector<Prediction> likeliest(const ModelFacts& model, const std::vector<double>& probabilities,
                                  std::size_t most) {
    std::vector<std::int64_t> order(probabilities.size());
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
    constexpr std::array kNames{"resize", "crop", "interpolation", "mean", "std"};
    return std::ranges::find(kNames, assumption.name) != kNames.end();
}

} // namespace loupe
