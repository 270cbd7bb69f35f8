#pragma once

#include "core/saliency/setup/training_settings.h"

namespace loupe {

/// For a checkpoint of timm's train.py, the `pretrained_cfg` that its pictures follow where its arguments are
/// silent. Null for any other.
Json timmInputsIn(const TrainingSettings& training);

/// The cells of the line that begins with `name`, in a table of scripts/list_timm.py. Empty if there is none.
std::vector<std::string_view> timmLineIn(std::string_view table, std::string_view name);

} // namespace loupe
