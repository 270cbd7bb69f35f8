#pragma once

#include "core/tensor/value.h"

namespace loupe {

/// Libraries save a quantised weight as several plain tensors, which only their keys tie together. In every
/// dict and module of the arena, this joins 8-bit floats with their scales into one tensor of real values,
/// and marks the codes of other schemes as codes.
void recogniseQuantisedWeights(ValueArena& arena);

/// The way back, for writing: codes and scales under their own keys.
void separateScales(ValueArena& arena);

} // namespace loupe
