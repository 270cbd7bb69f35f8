#pragma once

#include "core/batch/batch.h"
#include "ui/batch/batch_session.h"
#include "ui/shell/export.h"

namespace loupe {

/// Of the selected rows, or of all.
std::vector<Export> batchExports(const BatchResult& result, const CheckedSequence& shown,
                                 const Integers& rows);

QStringList batchCommandLine(const BatchRequest& request);

} // namespace loupe
