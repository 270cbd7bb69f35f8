#pragma once

#include "core/checkpoint/checkpoint.h"

#include <cmath>
#include <map>

namespace loupe {

/// What opening a save tells, without reading its weights.
struct SaveFacts {
    /// For each tensor of its state dict, a hash of the key and the shape. Sorted.
    std::vector<std::uint64_t> layers;
    /// A hash of the optimizer's groups and shapes; 0 if it has none.
    std::uint64_t optimizerLayout = 0;
    double optimizerSteps = NAN;
    std::vector<double> learningRates; ///< of each group
    double loggedStep = NAN;           ///< where the logs count otherwise than the checkpoint
    /// Its epoch, loss and the like, by their keys.
    std::map<std::string, double> numbers;
    std::vector<std::string> warnings;
};

/// Throws if the save cannot be opened.
SaveFacts factsOf(const Path& save);

/// The tensors of its state dict that can be measured.
std::vector<NamedTensor> weightsOfSave(const Checkpoint& checkpoint);

/// A key without what DistributedDataParallel and torch.compile put into it. A run may gain or lose those
/// when it is resumed.
std::string withoutWrappers(std::string_view key);

} // namespace loupe
