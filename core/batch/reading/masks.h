#pragma once

#include "core/base/assumptions.h"
#include "core/batch/reading/axes.h"

namespace loupe {

/// Fills `kept` and `squares` from whichever masks there are. Returns the mask's values where they number the
/// sequences of packed rows, as 1 1 2 2 2 0.
Integers readMasks(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch);

} // namespace loupe
