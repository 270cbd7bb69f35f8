#pragma once

#include <array>
#include <string_view>

namespace loupe {

enum class Device { Auto, Cpu, Cuda };

inline constexpr std::array<std::string_view, 3> kDeviceNames{"auto", "cpu", "cuda"};

inline std::string_view deviceName(Device device) {
    return kDeviceNames.at(static_cast<std::size_t>(device));
}

/// The CPU in place of Auto, where it would be done with so many multiply-adds before CUDA had started.
inline Device deviceForWork(Device wanted, double multiplyAdds) {
    constexpr double kDoneBeforeCudaStarts = 2e11; // about two seconds of two cores
    return wanted == Device::Auto && multiplyAdds < kDoneBeforeCudaStarts ? Device::Cpu : wanted;
}

} // namespace loupe
