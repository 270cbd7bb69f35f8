#pragma once

#include "core/checkpoint/adapters/adapter.h"

namespace loupe {

/// How much of an adapter a tuned model has in it.
struct MergeVerdict {
    /// ⟨tuned − base, update⟩ / ‖update‖²: 1 after one merge, whatever else has changed. NaN if the update is
    /// 0.
    double share = 0;
    std::string_view verdict; ///< "merged", "not-merged", "merged-twice" or "other"
    std::string explanation;
};

MergeVerdict mergeVerdictOf(const Checkpoint& base, const Checkpoint& tuned, const Adapter& adapter,
                            const Progress& progress);

} // namespace loupe
