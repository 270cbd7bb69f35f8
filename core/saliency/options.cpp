#include "core/saliency/options.h"

#include <array>

namespace loupe {

std::span<const MethodSetting> methodSettings() {
    static constexpr auto kSettings = std::to_array<MethodSetting>({
        {"steps", "Of integrated gradients", &SaliencyOptions::steps, 1, 10'000},
        {"window", "Occlusion's square, in pixels; by default a seventh of the input",
         &SaliencyOptions::window, 1, 16'384},
        {"stride", "How far that square moves; by default half its side", &SaliencyOptions::stride, 1,
         16'384},
        {"samples", "Noisy inputs for SmoothGrad (by default 50), or masks for RISE (1,000)",
         &SaliencyOptions::samples, 1, 1'000'000},
        {"noise", "SmoothGrad's, in per cent of the input's range", &SaliencyOptions::noise, 0, 1000},
        {"seed", "Of whatever is random", &SaliencyOptions::seed, 0, INT32_MAX},
    });
    return kSettings;
}

} // namespace loupe
