#pragma once

#include "core/engine/architectures/text/model_folder.h"

namespace loupe {

/// Rotary positions: the angle by which each pair of a head's numbers turns from one position to the next.
struct Rope {
    at::Tensor frequencies; ///< [width of a head / 2]
    double gain = 1;        ///< YaRN lengthens the queries and keys too
    std::int64_t longestInput = 0;
};

/// `stated` is in the form of a config's rope_parameters. Throws for a kind or a key that is not built.
Rope readRope(const Json& stated, double usualBase, std::int64_t headWidth, std::int64_t positions);

} // namespace loupe
