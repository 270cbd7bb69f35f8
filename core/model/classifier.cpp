#include "core/model/classifier.h"

#include "core/model/architectures/recognition.h"
#include "core/model/importers/importers.h"
#include "core/model/sized_graphs.h"

namespace loupe {

std::shared_ptr<const Graph> Classifier::graphFor(const Shape& input, const Progress& progress) const {
    const std::string given = fmt::format("the input is {} × {} pixels", input[3], input[2]);
    if (!fixedSize.empty() && fixedSize != Shape{input[2], input[3]}) {
        throw Error(fmt::format("{}, but the model takes {} × {}", given, fixedSize[1], fixedSize[0]),
                    "Change the resize and the crop, or the array, to that size.");
    }
    try {
        return sized->at(input, progress);
    } catch (const Error& error) {
        throw Error(fmt::format("{}, and {}", given, error.cause()), error.advice());
    }
}

Classifier buildClassifier(const Checkpoint& checkpoint, const ModelConfig& config,
                           const ModelOptions& options, Assumptions& assumptions, const Progress& progress) {
    const Device device = resolveDevice(options.device);
    Classifier classifier = hasGraph(checkpoint)
                                ? importClassifier(checkpoint, options, device, assumptions, progress)
                                : recogniseClassifier(checkpoint, config, device, assumptions, progress);
    classifier.device = device;
    return classifier;
}

bool mayBeClassifier(const Checkpoint& checkpoint) {
    return hasGraph(checkpoint) || hasKnownArchitecture(checkpoint);
}

} // namespace loupe
