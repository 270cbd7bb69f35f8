#pragma once

#include "core/protocol/outline.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace loupe {

/// Only a mask, or a model that has blown up, has numbers of this size.
inline constexpr double kBeyondActivations = 1e20;

/// One value of a graph, on one input.
struct ValueFigures {
    Slot slot{};
    double rms = NAN; ///< of its finite elements
    double gradientRms = NAN;
    std::int64_t nans = 0;
    std::int64_t units = 0;     ///< channels or features
    std::int64_t deadUnits = 0; ///< those that are zero everywhere
};

struct ValueSurvey {
    std::vector<ValueFigures> values; ///< of floats only, by their slots
    /// Where NaN or infinity begins. The minus infinity of a mask does not count.
    std::optional<Slot> firstNonFinite;
    std::string gradientOf; ///< as "the top score"; empty if no gradient could be taken
    std::vector<std::string> warnings;

    /// Null if it was not measured.
    const ValueFigures* find(Slot slot) const {
        const auto found = std::ranges::lower_bound(values, slot, {}, &ValueFigures::slot);
        return found == values.end() || found->slot != slot ? nullptr : &*found;
    }
};

} // namespace loupe
