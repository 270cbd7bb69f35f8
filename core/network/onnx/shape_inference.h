#pragma once

#include "core/base/progress.h"
#include "core/network/onnx/shape_call.h"

namespace loupe {

/// What follows from the shapes of a graph's inputs, without its weights' values.
struct OnnxShapes {
    std::unordered_map<std::string, KnownValue> values;
    std::vector<std::int64_t> macs; ///< for each node, or kUnknownSize
};

/// For each input, with usual sizes for those that the file leaves open. `first` sets the first input's; it
/// throws if that contradicts the file. None for an input whose rank is not stated.
std::vector<std::optional<Shape>> onnxInputShapes(const OnnxGraph& graph, const Shape& first);

/// The nodes must be in order. Where no rule gives a shape, it is the one that the file states, if any.
OnnxShapes inferOnnxShapes(const OnnxGraph& graph, const std::vector<std::optional<Shape>>& inputs,
                           const Progress& progress);

} // namespace loupe
