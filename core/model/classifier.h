#pragma once

#include "core/base/assumptions.h"
#include "core/checkpoint/checkpoint.h"
#include "core/model/device.h"

#include <memory>
#include <string>

namespace loupe {

struct Graph;
struct ModelConfig;

/// An image classifier that is ready to run. It holds copies of its weights, and threads may share it.
struct Classifier {
    std::string architecture; ///< "ResNet-50"
    std::shared_ptr<const Graph> graph;
    Device device = Device::Cpu;
    std::int64_t channels = 3;
    std::int64_t outputs = 0;
    std::int64_t parameters = 0;
    bool forSmallPictures = false; ///< it has no stem that shrinks the input, as for CIFAR

    /// One logit separates two classes.
    std::int64_t classCount() const { return outputs == 1 ? 2 : outputs; }
};

/// Recognises an architecture from the names and shapes of a checkpoint's tensors, and builds it.
Classifier buildClassifier(const Checkpoint& checkpoint, const ModelConfig& config, Device device,
                           Assumptions& assumptions, const Progress& progress);

/// Whether some architecture's signature is among the tensors' names.
bool hasKnownArchitecture(const Checkpoint& checkpoint);

} // namespace loupe
