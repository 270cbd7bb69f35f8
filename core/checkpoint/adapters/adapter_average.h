#pragma once

#include "core/checkpoint/convert.h"

namespace loupe {

/// An adapter whose update is the weighted mean of these adapters' updates: their factors side by side, so
/// that its rank is the sum of theirs. Its adapter_config.json is written beside it.
Written averageAdapters(const std::vector<Checkpoint>& checkpoints, const std::vector<double>& weights,
                        const Path& output, const Progress& progress);

} // namespace loupe
