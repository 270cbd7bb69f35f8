#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace loupe {

struct MisfitTrial {
    std::int64_t mostNorms = std::numeric_limits<std::int64_t>::max(); ///< from the first on
    std::string activation; ///< by ATen's name, in place of each ReLU; empty for none
    /// A norm whose channels have few values each is measured on them all together, and is otherwise left
    /// out.
    bool poolsSmallMaps = false;
};

} // namespace loupe
