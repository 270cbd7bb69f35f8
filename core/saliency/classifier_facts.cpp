#include "core/saliency/classifier_facts.h"

#include "core/base/text.h"

namespace loupe {

std::string ClassifierFacts::describeOutputs() const {
    if (task == Task::Classes) {
        return formatCount(classCount(), "class", "classes");
    }
    return formatCount(outputs, task == Task::MultiLabel ? "label" : "value");
}

} // namespace loupe
