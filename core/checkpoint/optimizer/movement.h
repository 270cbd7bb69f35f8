#pragma once

#include "core/checkpoint/optimizer/optimizer_state.h"

#include <map>

namespace loupe {

/// What a sample of two checkpoints' values tells of which slot belongs to which parameter: a weight has
/// moved against its own momentum, and not against another's.
struct Movement {
    std::map<std::size_t, std::size_t> parameterOfSlot; ///< only where there is no doubt
    std::vector<bool> isStill;                          ///< for each parameter
    std::vector<bool> isPushing;                        ///< for each slot: its momentum is not zero
};

/// `earlier` has the same parameters at an earlier step, and may be empty.
Movement movementOf(const std::vector<OptimizerSlot>& slots, const std::vector<NamedTensor>& parameters,
                    const std::vector<NamedTensor>& earlier);

} // namespace loupe
