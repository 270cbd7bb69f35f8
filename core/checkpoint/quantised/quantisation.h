#pragma once

#include "core/base/file.h"
#include "core/tensor/value.h"

namespace loupe {

/// Libraries save a quantised weight as several plain tensors, which only their keys tie together. In every
/// dict and module of the arena, this joins codes with their scales into one tensor of real values, and
/// marks the codes of unknown schemes as codes. The config beside `file` may state a block's size or a
/// version.
void recogniseQuantisedWeights(ValueArena& arena, const Path& file);

/// The way back, for writing: codes and scales under their own keys.
void separateScales(ValueArena& arena);

} // namespace loupe
