#pragma once

#include "core/batch/batch.h"
#include "core/batch/reading/roles.h"

namespace loupe {

/// Without the repeats of the last, with which TRL rounds their number up.
Integers readOffsets(const NamedTensor& field);

/// Where the stored rows are packed, makes a row of each sequence. `numbers` are those of a mask that numbers
/// the sequences, or empty.
void findSequences(const Roles& roles, const Integers& numbers, Batch& batch);

} // namespace loupe
