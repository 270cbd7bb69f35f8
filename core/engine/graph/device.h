#pragma once

#include <cstdint>
#include <string_view>

namespace loupe {

enum class Device { Auto, Cpu, Cuda };

bool cudaAvailable();
/// With what LibTorch holds for reuse.
std::int64_t freeCudaBytes();
/// Cpu or Cuda. Throws if CUDA is asked for and cannot be had.
Device resolveDevice(Device wanted);
std::string_view deviceName(Device device);

} // namespace loupe
