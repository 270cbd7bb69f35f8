#pragma once

#include "core/base/file.h"
#include "core/tensor/value.h"

namespace loupe {

/// The configs that belong to a checkpoint: those beside it that have its name, or one that training
/// libraries use. Lightning and Ultralytics keep theirs one folder up.
std::vector<Path> configFilesBeside(const Path& checkpoint);

/// JSON or YAML. YAML's scalars stay text, as they were typed.
const Value& readConfigFile(const Path& path, ValueArena& arena);

} // namespace loupe
