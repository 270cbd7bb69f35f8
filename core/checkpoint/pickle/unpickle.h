#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/tensor/value.h"

#include <functional>

namespace loupe {

/// Turns a persistent id into the value that it stands for.
using PersistentLoader = std::function<Value&(const Value& id)>;

/// Reads one pickle, of any protocol, as data. Nothing that it names is imported or called: tensors,
/// arrays and Python's containers become values, and any other class becomes an opaque object.
const Value& unpickle(ByteReader& reader, ValueArena& arena, const Progress& progress,
                      const PersistentLoader& loadPersistent = {});

} // namespace loupe
