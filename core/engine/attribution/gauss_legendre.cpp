#include "core/engine/attribution/gauss_legendre.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace loupe {

// The roots of the Legendre polynomial, by Newton's method.
FloatArray gaussLegendre(std::int64_t count) {
    constexpr int kNewtonSteps = 8;
    const auto degree = static_cast<double>(count);
    FloatArray points{{2, count}, std::vector<float>(2 * count)};
    for (std::int64_t index = 0; index < count; ++index) {
        double root = std::cos(std::numbers::pi * (static_cast<double>(index) + 0.75) / (degree + 0.5));
        double slope = 0;
        for (int step = 0; step < kNewtonSteps; ++step) {
            double value = 1;
            double previous = 0;
            for (std::int64_t lower = 0; lower < count; ++lower) {
                const auto order = static_cast<double>(lower);
                previous =
                    std::exchange(value, ((2 * order + 1) * root * value - order * previous) / (order + 1));
            }
            slope = degree * (root * value - previous) / (root * root - 1);
            root -= value / slope;
        }
        points.values[index] = static_cast<float>((1 + root) / 2);
        points.values[count + index] = static_cast<float>(1 / ((1 - root * root) * slope * slope));
    }
    return points;
}

} // namespace loupe
