#pragma once

#include "core/base/config_view.h"
#include "core/generation/text_families.h"

namespace loupe {

/// Throws for the keys that make a model of any family another one.
void refuseChangedArchitecture(const ConfigView& config);

/// Throws if the key is set to anything but this value, which is what the family does anyway.
void requireSetting(const ConfigView& config, const char* key, const Json& value);

/// For the keys that its family did not read. One that is named after a part of the network stops the job.
/// The others are notes that trainers and exporters leave, and a warning names them.
std::vector<std::string> accountForConfigKeys(const ConfigView& config, const TextFamily& family);

} // namespace loupe
