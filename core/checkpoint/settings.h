#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

/// Something that is not a tensor: an epoch, a learning rate, an entry of a config.
struct Setting {
    std::string source; ///< the name of a file beside the checkpoint; empty for its own
    std::string name;
    std::string value;
    std::string meaning; ///< where the file explains it
};

/// From the checkpoint's tree and its format's metadata.
std::vector<Setting> ownSettings(const Checkpoint& checkpoint);

/// Those, and the entries of the JSON and YAML configs beside it. A config that cannot be read adds a
/// warning.
std::vector<Setting> allSettings(const Checkpoint& checkpoint, std::vector<std::string>& warnings);

} // namespace loupe
