#include "core/checkpoint/checks/checks.h"

#include <array>

namespace loupe {

std::span<const Check> checkTable() {
    static constexpr auto kChecks = std::to_array<Check>({
        {"nan", true, true, findNan},
        {"inf", true, true, findInfinity},
        {"negative-variance", true, false, findNegativeVariance},
        {"float16-overflow", false, false, findFloat16Overflow},
        {"constant", false, false, findConstant},
        {"dead-channels", false, false, findDeadChannels},
        {"outlier-channels", false, false, findOutlierChannels},
    });
    return kChecks;
}

} // namespace loupe
