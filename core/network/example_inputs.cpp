#include "core/network/example_inputs.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace loupe {

FloatArray madeUp(const ExampleInput& wanted) {
    constexpr std::int64_t kMostValues = 1 << 26;
    constexpr std::int64_t kMostExactIds = 1 << 24; // as floats
    const auto& [name, shape, place, idCount] = wanted;
    if (elementCount(shape) > kMostValues) {
        throw Error(fmt::format("its input {} of shape {} is past the limit of {}", inQuotes(name),
                                formatShape(shape), formatCount(kMostValues, "value")),
                    "Use a smaller input.");
    }
    FloatArray input{shape, std::vector<float>(elementCount(shape))};
    std::mt19937 random(place + 1);      // from 0, the first nine numbers would all be positive
    if (hasWord(name, "_.", {"mask"})) { // PyTorch's padding masks are true where they hide
        std::ranges::fill(input.values, hasWord(name, "_.", {"pad", "padding"}) ? 0.0F : 1.0F);
    } else if (!idCount) {
        std::normal_distribution<float> normal;
        std::ranges::generate(input.values, [&] { return normal(random); });
    } else if (*idCount > 1 && !hasWord(name, "_.", {"type", "segment"})) {
        const bool counts = hasWord(name, "_.", {"position", "positions"}) && !shape.empty();
        // Not 0, which often pads, nor the last, in case the model adds to its ids.
        const std::int64_t span = std::min((*idCount - 1) * 7 / 8 + 1, std::min(*idCount - 1, kMostExactIds));
        for (std::int64_t at = 0; at < std::ssize(input.values); ++at) {
            input.values[at] = static_cast<float>(counts ? at % shape.back() : 1 + random() % span);
        }
    }
    return input;
}

} // namespace loupe
