#pragma once

#include "core/base/file.h"
#include "core/tensor/value.h"

namespace loupe {

/// The configs in a checkpoint's folder. Lightning's hparams.yaml, one folder up, counts too.
std::vector<Path> configFilesBeside(const Path& checkpoint);

/// JSON or YAML. YAML's scalars stay text, as they were typed.
const Value& readConfigFile(const Path& path, ValueArena& arena);

} // namespace loupe
