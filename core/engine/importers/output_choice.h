#pragma once

#include "core/engine/importers/input_search.h"

namespace loupe {

struct ModelConfig;

/// Which of a program's outputs is explained, and as what.
struct OutputChoice {
    Task task = Task::Classes; ///< which stands for multi-label too
    std::size_t place = 0;
    Detector detector = Detector::None;
    /// Where the outputs show another task than classes.
    std::optional<Proposal> shownTask;
};

/// Throws if no output suits the user's task, or without one any task.
OutputChoice chooseOutput(const Recording& recording, const ModelConfig& config, Assumptions& assumptions);

struct KeptOutput {
    std::int64_t count = 0; ///< of classes, values or features
    std::string removed;    ///< the final softmax or sigmoid
};

/// Leaves the graph with the outputs that a Target reads.
KeptOutput keepOutput(Graph& graph, const OutputChoice& choice, const ModelConfig& config, at::Device device);

} // namespace loupe
