#include "core/saliency/folder/judged_picture.h"

#include "core/saliency/folder/folder_classes.h"

#include <algorithm>

namespace loupe {
namespace {

Prediction topPredictionOf(const Explanation& explanation) {
    const Found& found = explanation.found;
    if (explanation.task == Task::Segmentation) {
        const auto own = std::ranges::find(found.segments, explanation.target.index, &Prediction::index);
        return own == found.segments.end() ? Prediction{explanation.target.index, explanation.target.label, 0}
                                           : *own;
    }
    if (explanation.task == Task::Detection) {
        return found.detections.at(found.box).prediction;
    }
    return givesValues(explanation.task) ? explanation.target : explanation.predictions.front();
}

double probabilityAmong(const std::vector<double>& logits, std::int64_t index, bool scoresEachAlone) {
    if (scoresEachAlone) {
        return 1 / (1 + std::exp(-logits[index]));
    }
    double sum = 0;
    for (const double logit : logits) {
        sum += std::exp(logit - logits[index]);
    }
    return 1 / sum;
}

} // namespace

SmallMap SmallMap::of(const Heat& heat) {
    const PixelSize size{std::min(heat.size.width, kLongestSide), std::min(heat.size.height, kLongestSide)};
    std::vector<double> means(size.area());
    std::vector<int> counts(size.area());
    for (std::int64_t y = 0; y < heat.size.height; ++y) {
        for (std::int64_t x = 0; x < heat.size.width; ++x) {
            const std::int64_t cell =
                (y * size.height / heat.size.height * size.width) + (x * size.width / heat.size.width);
            const double value = std::min(heat.values[(y * heat.size.width) + x], heat.top) - heat.bottom;
            means[cell] += (value - means[cell]) / ++counts[cell];
        }
    }
    const double highest = std::ranges::max(means);
    SmallMap map{size};
    for (const double mean : means) {
        map.levels.push_back(highest > 0 ? static_cast<std::uint8_t>(std::lround(UINT8_MAX * mean / highest))
                                         : 0);
    }
    return map;
}

Heat SmallMap::heat() const {
    return {.size = size, .values = {levels.begin(), levels.end()}, .top = UINT8_MAX};
}

std::pair<int, double> JudgedPicture::urgency() const {
    return isMistake() ? std::pair(0, -top.probability) : std::pair(error.empty() ? 2 : 1, top.probability);
}

JudgedPicture judgePicture(const ModelFacts& model, const Explanation& explanation,
                           std::optional<std::int64_t> trueClass) {
    JudgedPicture judged{.top = topPredictionOf(explanation),
                         .map = SmallMap::of(explanation.heat),
                         .mapClass = explanation.target.index};
    if (trueClass && hasTrueClass(explanation.task)) {
        std::vector<double> logits(explanation.logits.begin(), explanation.logits.end());
        if (logits.size() == 1 && explanation.task == Task::Classes) { // one logit speaks for class 1
            logits.insert(logits.begin(), 0.0);
        }
        judged.truth = {*trueClass, model.labels[*trueClass],
                        probabilityAmong(logits, *trueClass, explanation.task == Task::MultiLabel)};
        judged.rankOfTruth = rankOfClass(logits, *trueClass);
    }
    return judged;
}

} // namespace loupe
