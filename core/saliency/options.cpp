#include "core/saliency/options.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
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

std::string formatRegion(const PixelRect& region) {
    return fmt::format("{},{},{},{}", region.left, region.top, region.size.width, region.size.height);
}

PixelRect parseRegion(std::string_view text) {
    constexpr std::int64_t kFarthest = 1 << 24;
    std::vector<int> numbers;
    for (const std::string_view part : split(text, ",")) {
        const std::int64_t number = parseInteger(trimmed(part)).value_or(-1);
        numbers.push_back(number > kFarthest ? -1 : static_cast<int>(std::max<std::int64_t>(number, -1)));
    }
    if (numbers.size() != 4 || std::ranges::min(numbers) < 0 || numbers[2] == 0 || numbers[3] == 0) {
        throw Error(inQuotes(text) + " is no region",
                    "Write X,Y,W,H in the input's pixels, as in 40,60,100,50.");
    }
    return {numbers[0], numbers[1], {numbers[2], numbers[3]}};
}

} // namespace loupe
