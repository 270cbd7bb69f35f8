#pragma once

#include "core/engine/graph/graph.h"

namespace loupe {

inline constexpr const char* kTap = "tap";

/// Adds a value to the graph's outputs as kTap, and makes gradients stop there: nothing before it is recorded
/// for a backward pass, and its grad() is the score's derivative with respect to it.
Graph withTap(Graph graph, Slot value);

/// Makes every ReLU pass back only positive gradients, as guided backpropagation does.
Graph withGuidedRelus(Graph graph);
/// The same, but whatever the ReLU's input was, as deconvolution does.
Graph withDeconvolvingRelus(Graph graph);
int countRelus(const Graph& graph);

/// Drops the nodes, and the layers, that no output depends on.
Graph withoutDeadNodes(Graph graph);

/// A detach that leaves no gradient from the output to the input is there to freeze a backbone, and goes. One
/// beside another path is part of the model's arithmetic, and stays.
Graph withoutCuttingDetach(Graph graph);

/// Rewrites the reshapes into which tracing wrote a batch size of 1. It knows the common patterns, and may
/// miss others.
Graph withFreeBatch(Graph graph);

/// Computes in this floating-point type. The input must have it too.
Graph withPrecision(Graph graph, at::ScalarType type);

/// The places of the nodes that have a matrix or kernel of weights.
std::vector<std::size_t> weightedNodes(const Graph& graph);
/// Draws those weights anew, at their own spread, from the node at `first` on. A node's draw depends only
/// on the seed, so that randomising more layers keeps the earlier draws.
Graph withRandomWeights(Graph graph, std::size_t first, std::uint64_t seed);

/// For texts of so many steps without padding: attention is told that it is causal, and skips half its
/// work, where it would have added a bias.
Graph withImplicitMasks(Graph graph, std::int64_t steps);

// These make a graph faster to run many times. It gives the same scores and gradients, but has no
// layers.

/// Takes each batch norm into the weights of the convolution before it.
Graph withFoldedNorms(Graph graph);
/// After a transformer's last attention, computes only the token that the head reads.
Graph withClassTokenAlone(Graph graph);
/// Keeps a pixel's channels together, which convolutions prefer.
Graph withChannelsLast(Graph graph);
/// Joins each float32 convolution with any shortcut and ReLU after it, for our own kernel or for cuDNN's.
/// Ours takes linear layers too.
Graph withFusedLayers(Graph graph);

} // namespace loupe
