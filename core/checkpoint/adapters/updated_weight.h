#pragma once

#include "core/checkpoint/adapters/adapter.h"

namespace loupe {

/// A weight with an update merged into it, as float32. It is computed as it is read, with the factors of one
/// module in memory. `isTransposed` is for a weight of [inputs, outputs].
SharedTensor updatedWeight(const SharedTensor& weight, const LowRankUpdate& update, bool isTransposed);

} // namespace loupe
