#include "core/saliency/classifier_facts.h"

#include "core/base/text.h"

namespace loupe {

bool ClassifierFacts::scoresEachAlone() const {
    return masksMayOverlap || task == Task::MultiLabel ||
           (task == Task::Detection && detector != Detector::Detr);
}

std::int64_t ClassifierFacts::classCount() const {
    if (task == Task::Embedding) {
        return 1;
    }
    return outputs == 1 && (task == Task::Classes || task == Task::Segmentation) ? 2 : outputs;
}

std::string ClassifierFacts::describeOutputs() const {
    switch (task) {
    case Task::MultiLabel:
        return formatCount(outputs, "label");
    case Task::Regression:
        return formatCount(outputs, "value");
    case Task::Embedding:
        return formatCount(outputs, "feature");
    case Task::Segmentation:
        return formatCount(classCount(), "class", "classes") + " for each pixel";
    case Task::Detection:
        return "boxes of " + formatCount(classCount(), "class", "classes");
    default:
        return formatCount(classCount(), "class", "classes");
    }
}

} // namespace loupe
