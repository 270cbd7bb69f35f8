#pragma once

#include "core/checkpoint/adapters/adapter.h"
#include "core/generation/text_families.h"

#include <map>

namespace loupe {

/// A model's tensors with an adapter's changes.
struct AdaptedWeights {
    Checkpoint checkpoint;
    /// By the name of the weight that each belongs to. A sum of float32 would double a 16-bit model's memory,
    /// so these run beside their layers, as they do in PEFT. All other changes are in the checkpoint.
    std::map<std::string, LowRankUpdate> unmerged;
};

AdaptedWeights openAdaptedWeights(const TextModelSource& source, const Progress& progress);

} // namespace loupe
