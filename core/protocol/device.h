#pragma once

#include <array>
#include <string_view>

namespace loupe {

enum class Device { Auto, Cpu, Cuda };

inline constexpr std::array<std::string_view, 3> kDeviceNames{"auto", "cpu", "cuda"};

inline std::string_view deviceName(Device device) {
    return kDeviceNames.at(static_cast<std::size_t>(device));
}

} // namespace loupe
