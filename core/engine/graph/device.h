#pragma once

#include "core/protocol/device.h"

#include <cstdint>
#include <string_view>

namespace loupe {

bool cudaAvailable();
/// With what LibTorch holds for reuse.
std::int64_t freeCudaBytes();
/// Cpu or Cuda. Throws if CUDA is asked for and cannot be had.
Device resolveDevice(Device wanted);

} // namespace loupe
