#pragma once

#include "core/checkpoint/formats/onnx_model.h"

namespace loupe {

/// Its inputs, and what its branches read of the graph around them.
std::vector<std::string> namesReadBy(const OnnxNode& node);

/// Puts each node after those that it reads, and otherwise keeps their order. Throws, naming the node, for a
/// cycle, an input that nothing gives, or a value that is given twice.
void sortOnnxNodes(OnnxGraph& graph);

} // namespace loupe
