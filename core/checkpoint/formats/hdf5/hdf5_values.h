#pragma once

#include "core/checkpoint/formats/hdf5/hdf5_file.h"
#include "core/tensor/value.h"

namespace loupe {

/// A tensor, or text. Values that lie in other files or behind a plugin's filter are listed, and not read.
const Value& hdf5Dataset(Hdf5File& file, const Hdf5Object& dataset, ValueArena& arena);

/// A dict of the attributes that are text or numbers.
Value& hdf5Attributes(Hdf5File& file, const Hdf5Object& object, ValueArena& arena);

} // namespace loupe
