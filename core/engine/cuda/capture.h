#pragma once

#include <functional>

/// Records the kernels that `work` launches on the current stream, and sets `replay` to launch them again.
/// This is the one entry of the module libtensorloupe_cuda.so, which alone needs CUDA's headers.
extern "C" void loupeCaptureCudaGraph(const std::function<void()>& work, std::function<void()>& replay);
