#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/tensor/value.h"

#include <functional>

namespace loupe {

/// What a format adds to plain pickle.
struct PickleHooks {
    /// Turns a persistent id into the value that it stands for.
    std::function<Value&(const Value& id)> loadPersistent;
    /// Reads the argument of torch.storage._load_from_bytes.
    std::function<const Value&(const Value& bytes)> loadStorage;
    /// Is given each object once it has its state, and may read on from the pickle's reader.
    std::function<void(Value& object)> afterBuild;
};

/// Reads one pickle, of any protocol, as data. Nothing that it names is imported or called: tensors,
/// arrays and Python's containers become values, and any other class becomes an opaque object.
const Value& unpickle(ByteReader& reader, ValueArena& arena, const Progress& progress,
                      const PickleHooks& hooks = {});

} // namespace loupe
