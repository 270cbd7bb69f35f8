#pragma once

#include "core/base/progress.h"
#include "core/engine/graph/graph.h"
#include "core/engine/kernels/packed_layer.h"
#include "core/tensor/plane.h"

namespace loupe {

/// Runs a graph on copies of one input that each have a rectangle set to zero. Layer by layer it computes
/// only what the rectangle can change, and reads the rest from a run on the input itself (Nakandala and
/// others, SIGMOD 2019). From the first operator that is not local, whole layers are computed. Float32, on
/// the CPU.
class PatchRunner {
public:
    /// The graph should have its layers packed.
    PatchRunner(const Graph& graph, const at::Tensor& input, Progress progress);

    /// Whether any convolution is among the local operators.
    static bool helps(const Graph& graph);

    const at::Tensor& unchangedScores() const { return m_scores; }
    /// A row for each rectangle.
    at::Tensor scoresWithout(const std::vector<CellRect>& rects) const;

private:
    struct Patches;
    using Values = std::map<Slot, Patches>;

    Patches runLocally(const Node& node, const Values& values) const;

    Progress m_progress;
    std::vector<Node> m_local;
    std::vector<std::vector<Slot>> m_doneAfter; ///< for each local node, the values that nothing later reads
    Graph m_rest;
    std::map<Slot, at::Tensor> m_unchanged; ///< [height, width, channels]
    at::Tensor m_scores;
};

} // namespace loupe
