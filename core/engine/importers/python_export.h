#pragma once

#include "core/engine/importers/input_search.h"

namespace loupe {

struct ModelConfig;

/// Has the user's Python build the model, from `options.module` or else from its library's config, and export
/// it with these weights. An export serves one size of input, so the program asks for another when it needs
/// to.
Program exportWithPython(const Checkpoint& checkpoint, const ModelConfig& config, const ModelOptions& options,
                         const InputHints& hints, Assumptions& assumptions, at::Device device,
                         const Progress& progress);

} // namespace loupe
