#pragma once

#include "core/tensor/walk.h"

namespace loupe {

/// Which tensor of a file of scores is what. Each may be null.
struct ScoreRoles {
    const NamedTensor* emissions;
    const NamedTensor* decoded;
    const NamedTensor* gold;
};

ScoreRoles scoreRolesIn(const std::vector<NamedTensor>& fields);

} // namespace loupe
