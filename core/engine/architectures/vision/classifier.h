#pragma once

#include "core/base/assumptions.h"
#include "core/checkpoint/checkpoint.h"
#include "core/engine/graph/device.h"
#include "core/saliency/classifier_facts.h"
#include "core/saliency/task.h"

#include <optional>

namespace loupe {

struct Graph;
struct ModelConfig;
class SizedGraphs;

/// An image classifier that is ready to run. It holds copies of its weights, and threads may share it.
struct Classifier : ClassifierFacts {
    /// For its layers' names. To run, take graphFor() the input.
    std::shared_ptr<const Graph> graph;
    std::shared_ptr<const SizedGraphs> sized;
    /// With the model's own layout of its input, and every output.
    std::shared_ptr<const SizedGraphs> whole;

    /// Throws, naming both, if the model does not take this size.
    std::shared_ptr<const Graph> graphFor(const Shape& input, const Progress& progress = {}) const;
};

/// From the file's own graph, or else from an architecture that its tensors' names and shapes show.
Classifier buildClassifier(const Checkpoint& checkpoint, const ModelConfig& config,
                           const ModelOptions& options, Assumptions& assumptions, const Progress& progress);

} // namespace loupe
