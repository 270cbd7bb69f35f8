#pragma once

#include "core/base/file.h"
#include "core/tensor/value.h"

namespace loupe {

/// Libraries save a quantised weight as several plain tensors, which only their keys tie together. In every
/// dict and module of the arena, this joins 8-bit floats with their scales into one tensor of real values,
/// and marks the codes of other schemes as codes. The config beside `file` may state the size of a block.
void recogniseQuantisedWeights(ValueArena& arena, const Path& file);

/// The way back, for writing: codes and scales under their own keys.
void separateScales(ValueArena& arena);

} // namespace loupe
