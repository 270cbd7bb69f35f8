#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"

namespace loupe {

/// Settles the pad id and its side, for rows of one width. Without a mask, it then fills `kept`. A pad id
/// that the batch has already is kept unless its rows show another.
void settlePadding(Assumptions& assumptions, Batch& batch);

} // namespace loupe
