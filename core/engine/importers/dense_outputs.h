#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// Whether a value has scores for each pixel of the picture, at no less than an eighth of its side.
bool mayBeSegments(const Graph& graph, Slot value);

/// Makes such a value the only output, as [batch, classes, height, width] from before any softmax, sigmoid or
/// argmax. Returns the name of the softmax or sigmoid.
std::string keepSegmentLogits(Graph& graph, Slot output);

/// Why an output is taken for features and not for class scores. Empty if it is not.
std::string whyEmbedding(const Graph& graph, const NamedSlot& output);

/// Makes a value the only output, as [batch, features]: of tokens the class token, and of maps their means.
void keepEmbedding(Graph& graph, Slot output);

} // namespace loupe
