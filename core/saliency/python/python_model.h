#pragma once

#include "core/base/json.h"
#include "core/checkpoint/checkpoint.h"

namespace loupe {

struct ModelConfig;
struct ModelOptions;

/// All that the user's Python needs to build a model.
struct PythonModel {
    Path python;
    Json request; ///< as app/python/export_module.py reads it
    std::vector<NamedTensor> weights;
    std::vector<Path> files; ///< that hold the weights
};

/// "timm" or "transformers", if that library builds a model of pictures from this config. Otherwise empty.
std::string libraryThatBuilds(const Checkpoint& checkpoint, const ModelConfig& config);

/// Throws if `options.module` is misspelt, or if no Python has the packages.
PythonModel describeForPython(const Checkpoint& checkpoint, const ModelConfig& config,
                              const ModelOptions& options);

} // namespace loupe
