#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/batch/reading/saved_batches.h"

namespace loupe {

/// Works out what each tensor is, and reads every sequence: an encoder's and its decoder's, the chosen and
/// the rejected answers. The assumptions and the warnings are the first one's. The tokenizer may be null.
std::vector<Batch> readBatch(const SavedBatch& saved, Assumptions& assumptions,
                             const std::shared_ptr<const SubwordTokenizer>& tokenizer);

} // namespace loupe
