#include "core/engine/cuda/capture.h"

#include <ATen/cuda/CUDAGraph.h>

#include <memory>

void loupeCaptureCudaGraph(const std::function<void()>& work, std::function<void()>& replay) {
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    // Other threads go on with their own jobs meanwhile.
    graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    try {
        work();
    } catch (...) {
        graph->capture_end();
        throw;
    }
    graph->capture_end();
    replay = [graph] { graph->replay(); };
}
