#pragma once

#include "core/engine/importers/input_search.h"

namespace loupe {

struct ModelConfig;

/// What the outputs' shapes and the config show, as one of kDetectorNames. None if they are no detector's.
std::optional<Proposal> proposeDetector(const Recording& recording, const ModelConfig& config);

/// Makes the outputs kLogits as [batch, proposals, classes], kBoxes as [batch, proposals, 4] with the corners
/// in the input's pixels, and for YOLOv5 kObjectness. Returns the number of classes.
std::int64_t keepDetections(Graph& graph, Detector detector, const ModelConfig& config, at::Device device);

} // namespace loupe
