#pragma once

#include "core/engine/graph/graph.h"

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>

namespace loupe {

/// Work on one image is bound by the launching of its kernels. From its second run on CUDA, this launches
/// them all at once, as a CUDA graph. Threads may share it.
class Replay {
public:
    using Tensors = std::vector<at::Tensor>;
    using Work = std::function<Tensors(const Tensors& inputs)>;

    /// Whether the graph runs without a word from the device to the host, or back.
    static bool suits(const Graph& graph);

    /// Every call must bring the same work, and inputs of the same shapes.
    Tensors run(const Tensors& inputs, const Work& work);

private:
    void capture(const Tensors& inputs, const Work& work);

    bool m_hasRun = false;
    bool m_hasFailed = false;              ///< its capture did, and is not tried again
    std::shared_ptr<c10::Stream> m_stream; ///< outlives the graph
    Tensors m_inputs;
    Tensors m_outputs;
    std::function<void()> m_replay;
};

} // namespace loupe
