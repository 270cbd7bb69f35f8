#pragma once

#include "core/checkpoint/checkpoint.h"

#include <optional>

namespace loupe {

/// Something that is not a tensor: an epoch, a learning rate, an entry of a config.
struct Setting {
    std::string source; ///< the name of a file beside the checkpoint; empty for its own
    std::string name;
    std::string value;
    std::string meaning; ///< where the file explains it
};

struct SettingChange {
    std::string name;
    std::optional<std::string> a;
    std::optional<std::string> b;
    std::string source; ///< as for a Setting
};

/// The name, if this is a dict such as {"name": "HF_TOKEN", "value": …}, as jobs list their environment.
const Value* credentialNamedIn(const Value& dict);

/// Whole values are compared, the configs' too. Those that both have come first.
std::vector<SettingChange> changedSettings(const Checkpoint& a, const Checkpoint& b,
                                           std::vector<std::string>& warnings);

// A value is given as text, shortened and without credentials.

/// From the checkpoint's tree and its format's metadata.
std::vector<Setting> ownSettings(const Checkpoint& checkpoint);

/// Those, and the entries of the JSON and YAML configs beside it. A config that cannot be read adds a
/// warning.
std::vector<Setting> allSettings(const Checkpoint& checkpoint, std::vector<std::string>& warnings);

} // namespace loupe
