#include "core/network/example_inputs.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace loupe {

FloatArray exampleInput(const std::string& name, const Shape& shape, bool isInteger) {
    constexpr std::int64_t kMostValues = 1 << 26;
    constexpr std::int64_t kExampleIds = 7; // the smallest vocabularies have so many
    if (elementCount(shape) > kMostValues) {
        throw Error(fmt::format("its input {} of shape {} is past the limit of {}", inQuotes(name),
                                formatShape(shape), formatCount(kMostValues, "value")),
                    "Use a smaller input.");
    }
    FloatArray input{shape, std::vector<float>(elementCount(shape))};
    if (hasWord(name, "_.", {"mask"})) {
        std::ranges::fill(input.values, 1.0F);
    } else if (!isInteger) {
        std::mt19937 random(0);
        std::normal_distribution<float> normal;
        std::ranges::generate(input.values, [&] { return normal(random); });
    } else if (!hasWord(name, "_.", {"type", "segment"})) {
        const bool counts = hasWord(name, "_.", {"position", "positions"}) && !shape.empty();
        for (std::int64_t place = 0; place < std::ssize(input.values); ++place) {
            input.values[place] =
                static_cast<float>(counts ? place % shape.back() : 1 + place * 3 % kExampleIds);
        }
    }
    return input;
}

} // namespace loupe
