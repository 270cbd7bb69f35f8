#pragma once

#include "core/checkpoint/formats/onnx_model.h"
#include "core/protocol/outline.h"

namespace loupe {

/// The file's own nodes, whatever their operators, without its constants and its arithmetic on shapes.
/// Nothing is run. The nodes must be in order. `firstInput` is as onnxInputShapes() takes it.
Outline outlineOfOnnx(const OnnxGraph& graph, const Shape& firstInput, const Progress& progress = {});

} // namespace loupe
