#pragma once

#include "core/protocol/device.h"

#include <c10/core/Device.h>

#include <cstdint>

namespace loupe {

bool cudaAvailable();
/// With what LibTorch holds for reuse.
std::int64_t freeCudaBytes();
/// Cpu or Cuda. Throws if CUDA is asked for and cannot be had.
Device resolveDevice(Device wanted);

inline c10::Device torchDevice(Device resolved) {
    return resolved == Device::Cuda ? c10::kCUDA : c10::kCPU;
}

} // namespace loupe
