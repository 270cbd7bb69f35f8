#pragma once

#include "app/commands.h"
#include "core/model/device.h"

namespace loupe {

void addDeviceOption(CLI::App& app, Device& device);

} // namespace loupe
