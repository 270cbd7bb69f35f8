#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/batch/reading/saved_batches.h"

namespace loupe {

/// Works out what each tensor is, and reads it. The tokenizer may be null.
Batch readBatch(const SavedBatch& saved, Assumptions& assumptions,
                const std::shared_ptr<const SubwordTokenizer>& tokenizer);

} // namespace loupe
