#pragma once

#include "core/history/history.h"

namespace loupe {

/// One for each tensor that is concerned. A healthy run has none.
std::vector<RunFinding> findingsIn(const History& history);

/// Findings of one kind and step, as people read them.
struct FoldedFinding {
    RunFinding first;
    std::vector<std::string> tensors;

    /// "fc.weight", or "layer1.* (12 tensors)".
    std::string subject() const;
};
std::vector<FoldedFinding> folded(const std::vector<RunFinding>& findings);

} // namespace loupe
