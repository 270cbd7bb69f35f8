#pragma once

#include "core/batch/batch.h"
#include "ui/batch/batch_session.h"
#include "ui/shell/export.h"

namespace loupe {

/// Of the selected rows, or of all.
std::vector<Export> batchExports(const ShownBatch& result, const CheckedSequence& shown,
                                 const Integers& rows);

} // namespace loupe
