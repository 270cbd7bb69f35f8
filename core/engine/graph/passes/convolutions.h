#pragma once

#include "core/engine/graph/graph.h"
#include "core/engine/kernels/packed_layer.h"

namespace loupe {

// What the passes that speed convolutions up share.

/// A two-dimensional convolution with constant weights, under any of ATen's names for it. Its input is its
/// first argument, its weights the second and its bias the third.
struct ConvolutionCall {
    at::Tensor weights;
    at::Tensor bias; ///< may be undefined
    ConvolutionGeometry geometry;
    std::int64_t groups = 1;
};
std::optional<ConvolutionCall> convolutionIn(const Node& node);

/// Of a node that withFusedLayers() made for the CPU; null for any other.
const PackedLayer* packedLayerIn(const Node& node);

/// Null if there is no such argument, or it depends on the input.
const c10::IValue* constantNamed(const Node& node, std::string_view name);
/// One number for both axes, or two. `usual` stands for an empty list.
Cell pairNamed(const Node& node, std::string_view name, Cell usual);
bool isInferenceNorm(const Node& node);

/// The only node that reads a value, unless the graph gives it out too.
Node* onlyReaderOf(Graph& graph, Slot value);

} // namespace loupe
