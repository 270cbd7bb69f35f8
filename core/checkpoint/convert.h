#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

struct ConvertOptions {
    bool weightsOnly = false;   ///< the model's state dict becomes the root
    std::string select;         ///< a regular expression, on a tensor's whole name or on its own key
    std::string stripPrefix;    ///< taken off either
    std::optional<DType> dtype; ///< for floating-point tensors
};

/// What an operation wrote.
struct Written {
    std::string_view format;
    std::int64_t tensorCount = 0;
    std::uint64_t bytes = 0;
    std::vector<std::string> warnings;
};

/// The output's extension chooses its format.
Written convertCheckpoint(const Checkpoint& checkpoint, const Path& output, const ConvertOptions& options,
                          const Progress& progress = {});

/// The weighted mean of the models' state dicts, under the first one's keys and in its types.
/// Without weights, all count alike. Adapters are averaged as the updates that they make.
Written averageCheckpoints(const std::vector<Checkpoint>& checkpoints, std::vector<double> weights,
                           const Path& output, const Progress& progress = {});

/// A floating-point type by PyTorch's name for it, or a usual short one such as "bf16".
DType parseFloatType(std::string_view name);

} // namespace loupe
