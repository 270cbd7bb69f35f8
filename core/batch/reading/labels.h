#pragma once

#include "core/base/assumptions.h"
#include "core/batch/reading/axes.h"

namespace loupe {

enum class LabelUse {
    Read,   ///< there is one for each step, or a class or a score for each row
    Target, ///< they are a text of their own, for a decoder
    Unknown
};

/// Fills `labels` from the labels and the loss masks. A loss mask alone marks ids that are their own labels.
LabelUse readLabels(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch);

/// For a Target, whose ids have been read as they are stored: settles its labels, padding and `kept`.
void settleTarget(const Roles& roles, const Axes& axes, Assumptions& assumptions, Batch& batch);

} // namespace loupe
