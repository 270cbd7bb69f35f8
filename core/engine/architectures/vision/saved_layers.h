#pragma once

#include "core/engine/architectures/weights.h"
#include "core/engine/graph/graph.h"

namespace loupe {

struct SavedLayers {
    Graph graph;
    /// Modules without tensors that no layer stands for, each with its class.
    std::vector<std::string> unused;
    std::string finalSquashing; ///< the softmax or sigmoid that the model ends in, if any
};

/// Gives each layer of a graph that was built from weights the settings of the saved module of its name, but
/// for what the user has overridden. Throws a Misfit for a module that is not the layer that it is named
/// like.
SavedLayers withSavedLayers(Graph graph, const Weights& weights, Assumptions& assumptions);

} // namespace loupe
