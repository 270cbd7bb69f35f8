#pragma once

#include "core/batch/batch.h"

namespace loupe {

/// How the labels relate to the ids.
struct LabelShift {
    /// In each row, the supervised labels are the ids under some shift.
    bool isCausal = false;
    /// 0 or 1, if that fits every row.
    std::optional<std::int64_t> shift;
    /// Otherwise, the rows that do not fit the better of those.
    Integers misfits;
};

LabelShift labelShiftOf(const Batch& batch);

} // namespace loupe
