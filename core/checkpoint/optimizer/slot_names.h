#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/optimizer/optimizer_state.h"

#include <map>

namespace loupe {

struct SlotNames {
    std::vector<std::string> ofEach;
    std::int64_t byOrderAlone = 0; ///< how many rest on the groups' keeping the model's order
};

/// For each slot, its parameter's key in the state dict of `weights`. Empty where that is in doubt: a wrong
/// name would give one layer another's gradients. `earlier` is the state dict at an earlier step, if there is
/// one. Names that the optimizer states come first, then shapes, the model's order, and how the weights
/// moved.
SlotNames nameSlots(const OptimizerState& optimizer, const Checkpoint& weights,
                    const std::vector<NamedTensor>& earlier = {});

/// The optimizer that Trainer or Accelerate saved in a checkpoint's folder. Empty if there is none.
Path optimizerFileIn(const Path& folder);

/// The parameter that each of an optimizer's tensors belongs to, by the tensor's name. The weights are the
/// checkpoint's own, or those in its folder.
std::map<std::string, std::string> parametersOfOptimizerTensors(const Checkpoint& checkpoint,
                                                                const Progress& progress);

} // namespace loupe
