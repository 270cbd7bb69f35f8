#pragma once

#include "core/checkpoint/formats/onnx_model.h"

namespace loupe {

/// The dotted names of the modules that a node lies in, from the outermost in.
using OnnxScopes = std::vector<std::string>;

/// For each node, from what PyTorch's two exporters and tf2onnx leave in its name or its metadata. A node
/// that lies in no module is a layer of its own.
std::vector<OnnxScopes> scopesOfNodes(const std::vector<const OnnxNode*>& nodes);

} // namespace loupe
