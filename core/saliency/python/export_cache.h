#pragma once

#include "core/saliency/python/python_model.h"

namespace loupe {

struct PythonExport {
    Path file; ///< a .pt2 in the cache
    std::string title;
    /// Under each of these the checkpoint holds the whole model. The first was loaded.
    std::vector<std::string> prefixes;
    /// How the run of the user's script differed from the one that trained the model.
    std::vector<std::string> notes;
};

/// For the first of the inputs that the model runs on. Python runs only if the weights, or a file that it
/// read last time, have changed.
PythonExport cachedExport(const PythonModel& model, const std::vector<Shape>& inputs,
                          const Progress& progress);

} // namespace loupe
