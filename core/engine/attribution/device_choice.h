#pragma once

#include "core/engine/attribution/vision_model.h"

namespace loupe {

/// What --device auto does where there is a GPU. The model stays on the CPU if its runs are too few to repay
/// CUDA's start. It stays with a warning if it does not load there, or gives other scores on a test picture.
VisionModel onBetterDevice(VisionModel onCpu, std::optional<std::int64_t> expectedRuns,
                           const std::function<VisionModel()>& loadOnCuda, const Progress& progress = {});

} // namespace loupe
