#pragma once

#include "core/engine/importers/recorder.h"

namespace loupe {

struct LocalResponse {
    std::int64_t size = 0;
    double alpha = 0;
    double beta = 0;
    double bias = 0;
    /// Whether an even window has its extra channel before the middle one, as in PyTorch, or after, as in
    /// ONNX.
    bool reachesBack = false;
};

/// AlexNet's norm over neighbouring channels, which ATen has no operator for.
at::Tensor localResponseNorm(Recorder& recorder, const at::Tensor& input, const LocalResponse& norm);

} // namespace loupe
