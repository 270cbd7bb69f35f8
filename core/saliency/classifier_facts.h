#pragma once

#include "core/base/assumptions.h"
#include "core/protocol/device.h"
#include "core/saliency/input_layout.h"
#include "core/saliency/task.h"
#include "core/tensor/shape.h"

#include <optional>

namespace loupe {

/// What a model is usually shown, where it has no config to say so. Empty values are left to ImageNet's
/// habits.
struct UsualInput {
    std::string resize;
    std::string crop;
    std::string interpolation;
    std::string meanAndDeviation;
    std::string reason;
};

/// What is known of a model of pictures, apart from its graph and weights.
struct ClassifierFacts {
    std::string architecture; ///< "ResNet-50"
    Device device = Device::Cpu;
    std::int64_t channels = 3;
    std::int64_t outputs = 0;
    std::int64_t parameters = 0;
    bool forSmallPictures = false; ///< it has no stem that shrinks the input, as for CIFAR
    Shape fixedSize;               ///< height and width; empty if it takes others too
    UsualInput usual;
    bool isScript = false;
    std::string finalSquashing; ///< the softmax or sigmoid that was taken off its end
    Task task = Task::Classes;
    Detector detector = Detector::None;
    bool masksMayOverlap = false; ///< a segmenter with a sigmoid for each class
    bool hasLayerForCam = true;
    bool attendsOverGrid = false; ///< it is a transformer, all of whose blocks see every patch
    bool hasPlainBlocks = false;  ///< each ends in a residual sum that the head could read
    InputLayout layout;
    bool isFromKeras = false;
    bool hasBatchNorms = false; ///< with the statistics of its training
    /// Where the model normalises its input itself: the sample that it takes for white, 1 or 255.
    std::optional<double> ownWhite;
    std::vector<std::string> warnings;

    /// Whether each class has a sigmoid of its own, and not a share of a softmax.
    bool scoresEachAlone() const;
    /// One logit separates two classes, and an embedding has one score.
    std::int64_t classCount() const;
    /// "1,000 classes", "4 labels" or "1 value".
    std::string describeOutputs() const;
};

struct ModelOptions {
    Device device = Device::Auto;
    Overrides overrides;
    /// TorchScript is a program, and loading it runs some.
    bool mayRunScript = false;
    /// The shape of an input that is known already, to try first on a model that does not state its own.
    Shape likelyInput;
    /// FILE.py:EXPRESSION or PACKAGE:EXPRESSION, for the user's Python to build.
    std::string module;
    std::string python;
    /// Without a module: to have timm or transformers build what their config describes.
    bool mayRunPython = false;
    /// What the pictures have shown, in place of guesses.
    std::map<std::string, Proposal> measured;
    /// About how often the job will run the model, which tells whether a GPU is worth starting.
    std::optional<std::int64_t> expectedRuns;

    bool operator==(const ModelOptions&) const = default;
};

} // namespace loupe
