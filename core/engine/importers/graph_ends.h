#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

/// Adds a call to the end of a recorded graph, and notes its result's shape.
Slot appendCall(Graph& graph, const std::string& op, std::vector<Argument> arguments, Shape shape);

/// A value as it was before a final softmax or sigmoid.
struct Unsquashed {
    Slot logits;
    std::string removed; ///< the name of that function; empty if there is none
};
Unsquashed beforeSquashing(const Graph& graph, Slot value);

/// The same, but where the probabilities were resized or averaged afterwards, calls are added that turn them
/// into logits again. Throws if they have none.
Unsquashed logitsBehind(Graph& graph, Slot value);

} // namespace loupe
