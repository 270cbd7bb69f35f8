#pragma once

#include "app/commands.h"
#include "core/protocol/device.h"

#include <span>
#include <string>

namespace CLI {
class Option;
}

namespace loupe {

/// An option that takes one of `names`, in any letter case, and passes on its place among them.
CLI::Option* addChoice(CLI::App& app, const std::string& flag, std::span<const std::string_view> names,
                       const std::function<void(std::size_t)>& take, const std::string& help);
void addDeviceOption(CLI::App& app, Device& device);

} // namespace loupe
