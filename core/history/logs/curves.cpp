#include "core/history/logs/curves.h"

#include "core/base/text.h"

#include <algorithm>
#include <numeric>

namespace loupe {

void Curve::dropFrom(double step) {
    sortBySteps();
    steps.erase(std::ranges::lower_bound(steps, step), steps.end());
    values.resize(steps.size());
}

void Curve::sortBySteps() {
    if (std::ranges::is_sorted(steps)) {
        return;
    }
    std::vector<std::size_t> order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t place) { return steps[place]; });
    Curve sorted;
    for (const std::size_t place : order) {
        sorted.add(steps[place], values[place]);
    }
    *this = std::move(sorted);
}

Curve& curveNamed(Curves& curves, std::string_view name) {
    if (const auto found = curves.find(name); found != curves.end()) {
        return found->second;
    }
    if (curves.size() >= kMostCurves) {
        throw Error("it logs more names than the limit of " + formatCount(kMostCurves),
                    "Keep the step out of the names.");
    }
    return curves[std::string(name)];
}

} // namespace loupe
